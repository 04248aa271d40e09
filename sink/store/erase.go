package store

import (
	"context"
	"errors"
)

// erase deletes a note's rows. Its bytes go with the next scrub.
func (w *writer) erase(old held) error {
	w.index.remove(old.entry)
	return errors.Join(
		w.exec(`DELETE FROM revisions WHERE note = ?`, old.number),
		w.exec(`DELETE FROM notes WHERE number = ?`, old.number),
		w.demandScrub())
}

// demandScrub commits with the erasure, so that a crash cannot skip the scrub.
func (w *writer) demandScrub() error { return w.exec(`UPDATE settings SET scrub_due = 1`) }

// scrub rewrites the index and the file from what they still hold.
func (s *Sink) scrub(ctx context.Context) error {
	var due bool
	if err := s.db.QueryRow(`SELECT scrub_due FROM settings`).Scan(&due); err != nil || !due {
		return err
	}
	_, err := s.db.ExecContext(ctx, `
		DELETE FROM projects WHERE number NOT IN (SELECT project FROM notes);
		INSERT INTO terms (terms) VALUES ('optimize');
		VACUUM;
		UPDATE settings SET scrub_due = 0`)
	return err
}
