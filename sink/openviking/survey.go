package openviking

import (
	"context"
	"net/http"
	"slices"
	"strings"
	"unicode"

	"memsync/scan"
	"memsync/scan/parallel"
	"memsync/sink"
	"memsync/sink/internal/httpjson"
)

// survey finds each job's copies. Listing, unlike deleting blindly, never tells
// the server the name of a note that it was not meant to have.
func (c *client) survey(ctx context.Context, jobs []*job) error {
	if !slices.ContainsFunc(jobs, func(j *job) bool { return len(j.shelves) > 0 }) {
		return nil
	}
	if err := c.identify(ctx); err != nil {
		return err
	}
	if err := c.dropUnknownPeers(ctx, jobs); err != nil {
		return err
	}
	var shelves []shelf
	held := map[shelf]map[string][]string{} // names, by id
	for _, j := range jobs {
		for _, s := range j.shelves {
			if held[s] == nil {
				held[s], shelves = map[string][]string{}, append(shelves, s)
			}
		}
	}
	err := parallel.Each(ctx, len(shelves), concurrency, func(i int) error {
		names, err := c.list(ctx, c.uri(shelves[i]))
		byID := held[shelves[i]]
		for _, name := range names {
			byID[idIn(name)] = append(byID[idIn(name)], name)
		}
		return err
	})
	for _, j := range jobs {
		for _, s := range j.shelves {
			for _, name := range held[s][j.id] {
				if s == j.target && name == j.name {
					j.exists = true
				} else {
					j.stale = append(j.stale, c.uri(s)+"/"+name)
				}
			}
		}
	}
	return err
}

// dropUnknownPeers keeps a workspace that opts out from being named at all,
// unless the server knows it already.
func (c *client) dropUnknownPeers(ctx context.Context, jobs []*job) error {
	if !slices.ContainsFunc(jobs, func(j *job) bool { return j.discreet }) {
		return nil
	}
	peers, err := c.list(ctx, c.root+"/peers")
	if httpjson.Status(err) == http.StatusBadRequest {
		return nil // a server that lists no peers is asked about each
	}
	for _, j := range jobs {
		if j.discreet {
			j.shelves = slices.DeleteFunc(j.shelves, func(s shelf) bool { return s.peer != "" && !slices.Contains(peers, s.peer) })
		}
	}
	return err
}

// withoutWrite is how a job ends that writes no copy, once its stale ones are gone.
func (j *job) withoutWrite() sink.Outcome {
	switch {
	case j.waiting != "":
		return sink.Outcome{Status: sink.Waiting, Reason: j.waiting}
	case len(j.stale) > 0:
		return sink.Outcome{Status: sink.Done}
	}
	return sink.Outcome{Status: sink.Unchanged}
}

// compare settles each job by reading only.
func (c *client) compare(ctx context.Context, jobs []*job) error {
	return parallel.Each(ctx, len(jobs), concurrency, func(i int) error {
		j := jobs[i]
		if j.name == "" {
			j.outcome = j.withoutWrite()
			return nil
		}
		status := sink.Done
		if j.exists && len(j.stale) == 0 {
			held, err := c.read(ctx, c.fileURI(j))
			if err != nil {
				return err
			}
			if sameText(j.content, held) {
				status = sink.Unchanged
			}
		}
		j.outcome.Status = status
		return nil
	})
}

var resourceURI = scan.LazyRegexp(`viking://resources/[^\s()\[\]]*`)

// sameText allows for the server's rewriting. It trims the ends, and turns a
// resource's URI into a link around the words beside it.
func sameText(sent, held string) bool {
	if strings.TrimSpace(sent) == strings.TrimSpace(held) {
		return true
	}
	words := func(s string) string {
		return strings.Map(func(r rune) rune {
			if unicode.IsSpace(r) || unicode.IsPunct(r) {
				return -1
			}
			return r
		}, resourceURI().ReplaceAllLiteralString(s, ""))
	}
	for _, uri := range resourceURI().FindAllString(sent, -1) {
		if !strings.Contains(held, strings.TrimRightFunc(uri, unicode.IsPunct)) {
			return false
		}
	}
	return resourceURI().MatchString(sent) && words(sent) == words(held)
}
