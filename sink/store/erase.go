package store

import (
	"context"
	"database/sql"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/zeebo/blake3"

	"memsync/scan"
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

// remaskBatch bounds the notes in memory, and how long readers wait.
const remaskBatch = 500

// remask puts all stored text through the masker, unless it has been through its rules.
func (s *Sink) remask(ctx context.Context) error {
	var masking string
	var last int64
	err := s.db.QueryRow(`SELECT masking, (SELECT coalesce(max(number), 0) FROM notes) FROM settings`).Scan(&masking, &last)
	if err != nil || masking == s.masker.Fingerprint() {
		return err
	}
	for first := int64(1); first <= last; first += remaskBatch {
		err := s.write(ctx, func(w *writer) error {
			for number := first; number < first+remaskBatch; number++ {
				if err := w.remaskNote(number, s.masker); err != nil {
					return err
				}
			}
			return nil
		})
		if err != nil {
			return err
		}
	}
	_, err = s.db.Exec(`UPDATE settings SET masking = ?`, s.masker.Fingerprint())
	return err
}

func (w *writer) remaskNote(number int64, masker scan.Masker) error {
	var (
		note     scan.Note
		latest   int64
		indexed  entry
		metadata string
	)
	err := w.get(`SELECT latest, coalesce(entry, 0), key, path, title, subtitle, type, metadata FROM notes WHERE number = ?`,
		[]any{number}, &latest, &indexed, &note.Key, &note.Path, &note.Title, &note.Description, &note.Type, &metadata)
	if err != nil || latest == 0 {
		return err
	}
	var fields map[string]string
	if err := json.Unmarshal([]byte(metadata), &fields); err != nil {
		return fmt.Errorf("%w (%w)", errDamaged, err)
	}
	remasked, err := w.remaskRevisions(number, masker)
	if err != nil {
		return err
	}
	// These may come from outside the text, as a title does from a file's name.
	session, secrets := fields[sessionField], 0
	for _, value := range []*string{&note.Key, &note.Path, &note.Title, &note.Type, &session} {
		var count int
		*value, count = masker.Mask(*value)
		secrets += count
	}
	if secrets == 0 && len(remasked) == 0 {
		return nil
	}
	var text storedText
	if err := w.get(`SELECT `+textColumns+` FROM revisions r WHERE number = ?`, []any{latest}, text.columns()...); err != nil {
		return err
	}
	raw, err := text.raw()
	if err != nil {
		return err
	}
	// A secret may be known only by its surroundings, which the old title has lost.
	fresh, err := scan.NewNote(nil, scan.Document{Key: note.Key, Raw: raw, Type: note.Type, SessionID: session, Index: true}, masker)
	if err != nil {
		return err
	}
	if remasked[latest] == nil {
		fresh.Title = note.Title
	}
	if indexed != 0 {
		w.index.remove(indexed)
		w.index.add(indexed, fresh)
	}
	return errors.Join(w.demandScrub(), w.exec(
		`UPDATE notes SET key = ?, path = ?, title = ?, subtitle = ?, type = ?, metadata = ?, gist = ? WHERE number = ?`,
		note.Key, note.Path, fresh.Title, fresh.Description, fresh.Type, metadataOf(fresh), gistOf(fresh), number))
}

// remaskRevisions returns the revisions of a note that held secrets, by row.
func (w *writer) remaskRevisions(note int64, masker scan.Masker) (map[int64]*scan.Note, error) {
	remasked := map[int64]*scan.Note{}
	err := w.each(`SELECT r.number, `+textColumns+` FROM revisions r WHERE note = ?`, []any{note}, func(rows *sql.Rows) error {
		var number int64
		var text storedText
		if err := rows.Scan(append([]any{&number}, text.columns()...)...); err != nil {
			return err
		}
		raw, err := text.raw()
		if err != nil {
			return err
		}
		masked, err := scan.NewNote(nil, scan.Document{Raw: raw, Index: true}, masker)
		if err == nil && masked.Hash != blake3.Sum256(raw) {
			remasked[number] = masked
		}
		return err
	})
	for number, masked := range remasked {
		text := textOf(masked)
		err = errors.Join(err, w.exec(`
			UPDATE revisions SET masked = masked + ?, content_hash = ?, head_is_whole = ?, head = ?, narrative = ? WHERE number = ?`,
			masked.Masked, text.hash, text.headIsWhole, text.head, text.narrative, number))
	}
	return remasked, err
}
