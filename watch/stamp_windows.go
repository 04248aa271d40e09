package watch

import (
	"io/fs"

	"golang.org/x/sys/windows"
)

// pathStamp follows links. os.Stat would not give the file's index.
func pathStamp(path string) stamp {
	name, err := windows.UTF16PtrFromString(path)
	if err != nil {
		return stamp{}
	}
	const shareAll = windows.FILE_SHARE_READ | windows.FILE_SHARE_WRITE | windows.FILE_SHARE_DELETE
	handle, err := windows.CreateFile(name, 0, shareAll, nil, windows.OPEN_EXISTING, windows.FILE_FLAG_BACKUP_SEMANTICS, 0)
	if err != nil {
		return stamp{}
	}
	defer windows.CloseHandle(handle) //nolint:errcheck // nothing was written
	var info windows.ByHandleFileInformation
	if windows.GetFileInformationByHandle(handle, &info) != nil {
		return stamp{}
	}
	return stamp{
		id:       identity{uint64(info.VolumeSerialNumber), uint64(info.FileIndexHigh)<<32 | uint64(info.FileIndexLow)},
		folder:   info.FileAttributes&windows.FILE_ATTRIBUTE_DIRECTORY != 0,
		size:     int64(info.FileSizeHigh)<<32 | int64(info.FileSizeLow),
		modified: info.LastWriteTime.Nanoseconds(),
	}
}

// entryStamp does not follow a link. The listing already holds what it needs.
func entryStamp(_ string, entry fs.DirEntry) stamp {
	info, err := entry.Info()
	if err != nil {
		return stamp{}
	}
	return stamp{size: info.Size(), modified: info.ModTime().UnixNano()}
}
