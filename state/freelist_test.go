package state

import (
	"encoding/binary"
	"os"
	"testing"
)

func TestAFreePageOutsideTheFileIsDamage(t *testing.T) {
	db := Open(t.TempDir(), false)
	if err := db.SaveCache("a", []byte("a")); err != nil {
		t.Fatal(err)
	}
	data, err := os.ReadFile(db.Path())
	if err != nil {
		t.Fatal(err)
	}
	const freelistFlag, headerSize = 0x10, 16
	for start := 0; start < len(data); start += os.Getpagesize() {
		if page := data[start:]; binary.NativeEndian.Uint16(page[8:]) == freelistFlag {
			binary.NativeEndian.PutUint64(page[headerSize:], 1<<51)
		}
	}
	if err := os.WriteFile(db.Path(), data, 0o600); err != nil {
		t.Fatal(err)
	}
	if err := db.SaveCache("a", []byte("b")); err != nil {
		t.Error(err)
	}
}
