package watch

import "time"

type landmark struct {
	path  string
	stamp stamp
}

// landmarks are paths that are only ever looked at by stat.
type landmarks struct {
	frequent, rare []landmark
	// grew says that one is new: its first stamp is later than the caller's look at it.
	grew bool
}

func (l *landmarks) follow(frequent, rare []string) {
	known := make(map[string]stamp, len(l.frequent)+len(l.rare))
	for _, list := range [][]landmark{l.frequent, l.rare} {
		for _, mark := range list {
			known[mark.path] = mark.stamp
		}
	}
	now, taken := time.Now(), make(map[string]bool, len(known))
	collect := func(paths []string) (list []landmark) {
		for _, path := range paths {
			if taken[path] {
				continue
			}
			taken[path] = true
			last, ok := known[path]
			if !ok {
				last, l.grew = pathStamp(path).at(now), true
			}
			list = append(list, landmark{path, last})
		}
		return list
	}
	l.frequent = collect(frequent)
	l.rare = collect(rare)
}

// poll reports whether any landmark may have changed since the last poll.
func (l *landmarks) poll(rareToo bool) bool {
	changed := restamp(l.frequent) || l.grew
	l.grew = false
	return rareToo && restamp(l.rare) || changed
}

func restamp(list []landmark) (changed bool) {
	now := time.Now()
	for i, mark := range list {
		list[i].stamp = pathStamp(mark.path).at(now)
		changed = changed || list[i].stamp != mark.stamp
	}
	return changed
}
