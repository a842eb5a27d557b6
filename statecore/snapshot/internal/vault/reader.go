package vault

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"strings"

	"github.com/thymus-network/thymus/internal/base/disk"
	"github.com/thymus-network/thymus/statecore/snapshot"
)

const Missing = "it is missing"

// A Reader hashes each part that it reads, and never gives out an erased line.
type Reader struct {
	Vault Vault
	// Erased says which entries of the namespace are.
	Erased func(seq int64) bool
	// Mirrors are asked for a part that is damaged. The first good copy takes its place.
	Mirrors []snapshot.Mirror
	// Purge has erased lines taken out of the files too.
	Purge bool

	Healed, Damaged []snapshot.Damage
}

func (r *Reader) load(ctx context.Context, name string) ([]byte, error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	if !partName.MatchString(name) {
		r.Damaged = append(r.Damaged, snapshot.Damage{Part: name, Reason: "it is not the name of a part"})
		return nil, snapshot.ErrDamaged
	}
	data, fault, err := r.local(name)
	if err != nil {
		return nil, err
	}
	if fault != "" {
		if data, err = r.fromMirrors(ctx, name); err != nil {
			r.Damaged = append(r.Damaged, snapshot.Damage{Part: name, Reason: fmt.Sprintf("%s, and %v", fault, err)})
			return nil, errors.Join(snapshot.ErrDamaged, ctx.Err())
		}
		r.Healed = append(r.Healed, snapshot.Damage{Part: name, Reason: fault})
	}
	var redacted bool
	if filepath.Ext(name) == leaf {
		data, redacted = redact(data, r.Erased)
	}
	if fault != "" || redacted && r.Purge {
		return data, r.Vault.Files.Write(fileOf(name, data))
	}
	return data, err
}

func (r *Reader) local(name string) (data []byte, fault string, _ error) {
	data, err := r.Vault.Files.Read(pathOf(name))
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return nil, Missing, nil
	case errors.Is(err, disk.ErrUnreadable):
		return nil, "it cannot be read", nil
	}
	return data, r.fault(name, data), err
}

func (r *Reader) fault(name string, data []byte) string {
	switch kind := filepath.Ext(name); {
	case nameOf(kind, data) != name:
		return "it does not match its hash"
	case kind == leaf && withheld(data, r.Erased):
		return "it lacks an object that was never erased"
	}
	return ""
}

func (r *Reader) fromMirrors(ctx context.Context, name string) ([]byte, error) {
	why := errors.New("no mirror has a good copy")
	for _, m := range r.Mirrors {
		for c, err := range m.Copies(ctx, snapshot.PartKey(name)) {
			var data []byte
			if err == nil {
				data, err = c.Read(MaxPart)
			}
			if err != nil {
				why = fmt.Errorf("%s cannot be read: %w", m, err)
			} else if r.fault(name, data) == "" {
				return data, nil
			}
		}
	}
	return nil, why
}

// Walk visits each part under a root that is not in whole, after those below it,
// and then adds it there. It goes on past damage, which it returns at the end.
func (r *Reader) Walk(ctx context.Context, root string, whole map[string]bool, visit func(name string, data []byte) error) error {
	if whole[root] {
		return nil
	}
	data, err := r.load(ctx, root)
	if err != nil {
		return err
	}
	names, err := below(root, data)
	for _, name := range names {
		if failed := r.Walk(ctx, name, whole, visit); errors.Is(failed, snapshot.ErrDamaged) && ctx.Err() == nil {
			err = failed
		} else if failed != nil {
			return failed
		}
	}
	if failed := visit(root, data); failed != nil {
		return failed
	}
	if err == nil {
		whole[root] = true
	}
	return err
}

func below(name string, data []byte) (names []string, _ error) {
	switch filepath.Ext(name) {
	case index:
		return strings.Fields(string(data)), nil
	case leaf:
		all, err := records(data)
		for _, r := range all {
			if r.Stored != "" {
				names = append(names, r.Stored)
			}
		}
		return names, err
	}
	return nil, nil
}

// ends visits the chunks or leaves under a root, in order.
func (r *Reader) ends(ctx context.Context, root string, visit func(data []byte) error) error {
	data, err := r.load(ctx, root)
	if err != nil {
		return err
	}
	if filepath.Ext(root) != index {
		return visit(data)
	}
	for name := range strings.FieldsSeq(string(data)) {
		if err := r.ends(ctx, name, visit); err != nil {
			return err
		}
	}
	return nil
}

func (r *Reader) Bytes(ctx context.Context, root string) (all []byte, err error) {
	err = r.ends(ctx, root, func(data []byte) error {
		all = append(all, data...)
		return nil
	})
	return all, err
}

// Records returns those under a root, with their content.
func (r *Reader) Records(ctx context.Context, root string) (all []Record, err error) {
	err = r.ends(ctx, root, func(data []byte) error {
		some, err := records(data)
		for _, record := range some {
			if err == nil && record.Stored != "" {
				record.Content, err = r.Bytes(ctx, record.Stored)
			}
			all = append(all, record)
		}
		return err
	})
	return all, err
}
