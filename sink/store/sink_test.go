package store

import (
	"database/sql"
	"os"
	"path/filepath"
	"testing"

	"memsync/sink"
	"memsync/sink/sinktest"
)

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// column returns the first column of a query, as the sqlite3 shell would see it.
func column(t *testing.T, path, query string) (values []string) {
	t.Helper()
	if _, err := os.Stat(path); err != nil {
		return nil
	}
	db, err := connect(path)
	must(t, err)
	defer db.Close()
	must(t, db.transact(t.Context(), nil, func(tx *transaction) error {
		return tx.each(query, nil, func(rows *sql.Rows) error {
			values = append(values, "")
			return rows.Scan(&values[len(values)-1])
		})
	}))
	return values
}

func TestConformance(t *testing.T) {
	sinktest.Run(t, func(t *testing.T) sinktest.Destination {
		path := filepath.Join(t.TempDir(), "odd #1 %20", "memory.db")
		return sinktest.Destination{
			Open:  func() sink.Sink { return New(path, sinktest.NoMask{}) },
			Holds: func() []string { return column(t, path, `SELECT narrative FROM observations`) },
			Break: func() func() {
				column(t, path, `CREATE TRIGGER outage BEFORE INSERT ON notes WHEN new.key = 'n5.md' BEGIN SELECT raise(ABORT, 'outage'); END`)
				return func() { column(t, path, `DROP TRIGGER outage`) }
			},
		}
	})
}
