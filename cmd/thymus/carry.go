package main

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/thymus-network/thymus/capsule"
	"github.com/thymus-network/thymus/cmd/thymus/internal/parcel"
	"github.com/thymus-network/thymus/internal/base/disk"
	"github.com/thymus-network/thymus/internal/base/term"
	"github.com/thymus-network/thymus/internal/base/userfile"
	"github.com/thymus-network/thymus/internal/operator/control"
	"github.com/thymus-network/thymus/registry"
)

func (a *app) capsuleExport() *cobra.Command {
	var selection control.Selection
	var out userfile.Output
	cmd := &cobra.Command{
		Use:     "export --out FILE [CID…]",
		Short:   "Write a signed parcel, for nodes that have no connection to this one",
		Long:    "The parcel has what a peer in one network would get from here: capsules,\nattestations and revocations. Drafts stay, so publish first.",
		Example: "  thymus capsule export --from acme --out acme.capsules",
		Args:    cobra.ArbitraryArgs,
	}
	outFlag(cmd, &out, "the `file` to write, by custom ending in .capsules")
	cmd.Flags().StringVar(&selection.Network, "from", "", "the `network` (default public)")
	_ = cmd.MarkFlagRequired("out") // it exists
	return a.command(cmd, func(cids []string) error {
		selection.CIDs = cids
		if err := a.connect(control.Fail); err != nil {
			return err
		}
		key, err := a.key()
		if err != nil {
			return err
		}
		var manifest capsule.Manifest
		private := !strings.EqualFold(strings.TrimSpace(cmp.Or(selection.Network, registry.Public)), registry.Public)
		offered := map[capsule.Digest]bool{}
		out.Superseded = func(old []byte) bool { return isParcelWithin(old, key.ID(), offered) }
		if err := out.Write(disk.Private, func(w io.Writer) (err error) {
			manifest, err = capsule.WriteParcel(w, a.offered(selection, offered), private, key)
			return err
		}); err != nil {
			return err
		}
		a.print(manifest, func() { a.out.Line("Wrote %s to %s.", term.Count(manifest.Documents, "document"), out.Path) })
		return nil
	})
}

// isParcelWithin reports whether a file is a parcel by a signer, with only some documents.
func isParcelWithin(file []byte, signer capsule.ID, documents map[capsule.Digest]bool) bool {
	manifest, envelopes, err := capsule.OpenParcel(file)
	if err != nil || manifest.Publisher != signer {
		return false
	}
	return !slices.ContainsFunc(envelopes, func(envelope []byte) bool { return !documents[capsule.DigestOf(envelope)] })
}

// offered yields the envelopes of a selection, and notes each in seen.
func (a *app) offered(s control.Selection, seen map[capsule.Digest]bool) func(func([]byte, error) bool) {
	return func(yield func([]byte, error) bool) {
		for {
			page, err := call(a, control.Offered, control.Fail, s)
			if err != nil {
				yield(nil, err)
				return
			}
			for _, envelope := range page.Envelopes {
				seen[capsule.DigestOf(envelope)] = true
				if !yield(envelope, nil) {
					return
				}
			}
			s.After = page.Next
			if page.Next == 0 {
				return
			}
		}
	}
}

// An intake is one import, of any number of files.
type intake struct {
	registry.Taken
	Refused []string `json:"refused"`

	to     string
	signer capsule.ID
}

func (a *app) capsuleImport() *cobra.Command {
	in := intake{Refused: []string{}}
	var signer string
	cmd := &cobra.Command{
		Use:     "import (FILE | DIRECTORY | HTTPS-ADDRESS)…",
		Short:   "Take in parcels and capsules, as if a peer had sent them",
		Long:    "Each capsule is verified, retested and adopted as your trust in its own signers says.\nA parcel's signature shows only who put it together.",
		Example: "  thymus capsule import acme.capsules --signed-by did:key:z6Mk…",
		Args:    cobra.MinimumNArgs(1),
	}
	cmd.Flags().StringVar(&in.to, "to", "", "pass it all on to this `network` (default none)")
	cmd.Flags().StringVar(&signer, "signed-by", "", "take only parcels that this `ID` has signed")
	return a.command(cmd, func(args []string) (err error) {
		if signer != "" {
			if in.signer, err = capsule.ParseID(signer); err != nil {
				return err
			}
		}
		if err := a.importAll(&in, args); err != nil {
			return err
		}
		a.print(in, func() {
			a.out.Line("Took in %s; %d known already.", term.Count(in.New, "document"), in.Known)
			if in.NoRoom > 0 {
				a.out.Line("Left out %d by strangers, who have used their share of the disk; see stranger_disk_mib.", in.NoRoom)
			}
			for _, why := range in.Refused {
				a.out.Line("Refused %s", why)
			}
		})
		if len(in.Refused)+in.NoRoom > 0 {
			return errFinding
		}
		return nil
	})
}

func (a *app) importAll(in *intake, args []string) error {
	progress := term.StartProgress(a.notes.W, "reading")
	defer progress.Done()
	for _, arg := range args {
		sources, err := parcel.Sources(arg)
		for _, source := range sources {
			if err == nil {
				err = a.importOne(in, source, progress)
			}
		}
		if err != nil {
			return err
		}
	}
	if a.client == nil {
		return nil
	}
	progress.Set("retesting")
	_, err := control.Deliver.Call(a.ctx, a.client, control.Delivery{Last: true})
	return err
}

func (a *app) importOne(in *intake, source string, progress *term.Progress) error {
	p, err := parcel.Read(a.ctx, source)
	switch {
	case errors.Is(err, capsule.ErrInvalid) || errors.Is(err, capsule.ErrUnsupported):
		in.Refused = append(in.Refused, err.Error())
		return nil
	case err != nil:
		return err
	case in.signer != "" && p.Signer != in.signer:
		in.Refused = append(in.Refused, fmt.Sprintf("%s: it is not a parcel signed by %s", p.Name, in.signer))
		return nil
	}
	if err := a.connect(control.Create); err != nil {
		return err
	}
	for batch := range slices.Chunk(p.Envelopes, 256) {
		delivered, err := control.Deliver.Call(a.ctx, a.client, control.Delivery{Envelopes: batch, To: in.to, Private: p.Private})
		if err != nil {
			return err
		}
		for _, why := range delivered.Refused {
			in.Refused = append(in.Refused, p.Name+": "+why)
		}
		in.Taken = in.Add(delivered.Taken)
		progress.Set("took in %s", term.Count(in.New, "document"))
	}
	return nil
}
