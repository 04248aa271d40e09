package watch

import "time"

// How long a file system's timestamps may stand still: a few kernel ticks where
// they have fractions of a second, and FAT's two seconds where they have none.
const (
	fineClock   = 50 * time.Millisecond
	coarseClock = 2 * time.Second
)

// An identity tells a folder from another that later has its path.
type identity struct{ device, inode uint64 }

// A stamp changes whenever a file may have. It is zero for one that cannot be seen.
type stamp struct {
	id                      identity
	folder                  bool
	size, modified, changed int64
	// fresh says that another write could still leave the times as they are. The
	// stamp thus changes once more as it ages, which brings a second look.
	fresh bool
}

func (s stamp) at(now time.Time) stamp {
	margin := fineClock
	if s.modified%int64(time.Second) == 0 {
		margin = coarseClock
	}
	s.fresh = now.Sub(time.Unix(0, s.modified)).Abs() < margin
	return s
}

// folderIdentity follows links, and is zero unless path leads to a folder.
func folderIdentity(path string) identity {
	if s := pathStamp(path); s.folder {
		return s.id
	}
	return identity{}
}
