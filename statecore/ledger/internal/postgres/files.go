package postgres

import (
	"context"
	"crypto/aes"
	"crypto/cipher"
	"crypto/hkdf"
	"crypto/sha256"
	"encoding/hex"
	"io/fs"
	"unicode"

	"github.com/thymus-network/thymus/internal/base/disk"
	"github.com/thymus-network/thymus/statecore/ledger/internal/engine"
)

// A sealer encrypts files, since some are secrets: the database and its dumps get none in clear.
type sealer struct {
	cipher.AEAD
	// fingerprint tells whether two processes have the same secret, and nothing of it.
	fingerprint string
}

func newSealer(secret []byte) sealer {
	// None of these fails for a key of 32 bytes.
	key, _ := hkdf.Key(sha256.New, secret, nil, "thymus database files v1", 32)
	fingerprint, _ := hkdf.Key(sha256.New, secret, nil, "thymus database fingerprint v1", 32)
	block, _ := aes.NewCipher(key)
	aead, _ := cipher.NewGCMWithRandomNonce(block)
	return sealer{aead, hex.EncodeToString(fingerprint)}
}

type execer interface {
	Exec(statement string, args ...any) error
}

// files are a [disk.Files] in a table.
type files struct {
	sealer
	view   func(func(engine.Reader) error) error
	update func(func(execer) error) error
}

func (d *Database) filesUntil(life context.Context) files {
	conns := d.files.until(life)
	reader := engine.New(conns)
	return files{
		sealer: d.sealer,
		view: func(read func(engine.Reader) error) error {
			return reader.View(context.Background(), func(s *engine.Snapshot) error { return read(s) })
		},
		update: func(write func(execer) error) error {
			return conns.lend(life, func(s *session) error {
				if err := s.Begin(); err != nil {
					return err
				}
				if err := write(s); err != nil {
					return err
				}
				return s.Commit()
			})
		},
	}
}

// Files are for a command, which need not be the writer to keep a secret.
func (d *Database) Files() disk.Files { return d.filesUntil(context.Background()) }

// Files are written through the writer's session, and so not once it is deposed, nor from within one of its writes.
func (db *DB) Files() disk.Files {
	f := db.database.filesUntil(db.term)
	f.update = func(write func(execer) error) error {
		return db.Update(context.Background(), func(tx *engine.Tx) error { return write(tx) })
	}
	return f
}

// FilesIn returns them as a view sees them.
func (db *DB) FilesIn(r engine.Reader) disk.Files {
	f := db.Files().(files)
	f.view = func(read func(engine.Reader) error) error { return read(r) }
	return f
}

func (f files) Read(name string) ([]byte, error) {
	var sealed []byte
	err := f.view(func(r engine.Reader) error {
		found, err := engine.Get(r, `SELECT sealed FROM files WHERE name = ?`, []any{name}, &sealed)
		if err == nil && !found {
			return &fs.PathError{Op: "open", Path: name, Err: fs.ErrNotExist}
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	data, err := f.Open(sealed[:0], nil, sealed, []byte(name))
	if err != nil {
		return nil, &fs.PathError{Op: "read", Path: name, Err: disk.ErrUnreadable}
	}
	return data, nil
}

func (f files) Has(name string) (found bool) {
	_ = f.view(func(r engine.Reader) (err error) {
		found, err = engine.Get(r, `SELECT 1 FROM files WHERE name = ?`, []any{name}, new(int))
		return err
	})
	return found
}

func (f files) Write(all ...disk.File) error {
	sealed := make([][]byte, len(all))
	for i, file := range all {
		sealed[i] = f.Seal(nil, nil, file.Data, []byte(file.Name))
	}
	return f.update(func(tx execer) error {
		for i, file := range all {
			err := tx.Exec(`INSERT INTO files VALUES (?1, ?2) ON CONFLICT (name) DO UPDATE SET sealed = ?2`, file.Name, sealed[i])
			if err != nil {
				return err
			}
		}
		return nil
	})
}

func (f files) Remove(names ...string) error {
	return f.update(func(tx execer) error {
		for _, name := range names {
			if err := tx.Exec(`DELETE FROM files WHERE name = ?`, name); err != nil {
				return err
			}
		}
		return nil
	})
}

func (f files) List(folder string) (names []string, _ error) {
	from, to := folder+"/", folder+"0" // 0 is the character after /
	if folder == "." {
		from, to = "", string(unicode.MaxRune)
	}
	err := f.view(func(r engine.Reader) error {
		var name string
		for err := range engine.Few(r, `SELECT name FROM files WHERE name > ? AND name < ? ORDER BY name`, []any{from, to}, &name) {
			if err != nil {
				return err
			}
			names = append(names, name)
		}
		return nil
	})
	return names, err
}
