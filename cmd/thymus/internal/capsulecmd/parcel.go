package capsulecmd

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"iter"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/thymus-network/thymus/capsule"
	"github.com/thymus-network/thymus/cmd/thymus/internal/capsulecmd/parcel"
	"github.com/thymus-network/thymus/cmd/thymus/internal/cli"
	"github.com/thymus-network/thymus/internal/base/disk"
	"github.com/thymus-network/thymus/internal/base/term"
	"github.com/thymus-network/thymus/internal/base/userfile"
	"github.com/thymus-network/thymus/internal/operator/control"
	"github.com/thymus-network/thymus/registry"
)

func capsuleExport(a *cli.App) *cobra.Command {
	var selection control.Selection
	var out userfile.Output
	cmd := &cobra.Command{
		Use:   "export --out FILE [CID…]",
		Short: "Write a signed parcel, for nodes that have no connection to this one",
		Long: `The parcel has what a peer in one network would get from here: capsules,
attestations and revocations. Drafts stay, so publish first.`,
		Example: "  thymus capsule export --from acme --out acme.capsules",
		Args:    cobra.ArbitraryArgs,
	}
	cli.OutFlag(cmd, &out, "the `file` to write, by custom ending in .capsules")
	cmd.Flags().StringVar(&selection.Network, "from", "", "the `network` (default public)")
	_ = cmd.MarkFlagRequired("out") // it exists
	return a.Command(cmd, func(cids []string) error {
		selection.CIDs = cids
		if err := a.Connect(control.Fail); err != nil {
			return err
		}
		key, err := a.Key()
		if err != nil {
			return err
		}
		var manifest capsule.Manifest
		private := !strings.EqualFold(strings.TrimSpace(cmp.Or(selection.Network, registry.Public)), registry.Public)
		offered := map[capsule.Digest]bool{}
		out.Superseded = func(old []byte) bool { return isParcelWithin(old, key.ID(), offered) }
		if err := out.Write(disk.Private, func(w io.Writer) (err error) {
			manifest, err = capsule.WriteParcel(w, envelopesOf(a, selection, offered), private, key)
			return err
		}); err != nil {
			return err
		}
		a.Print(manifest, func() { a.Out.Line("Wrote %s to %s.", term.Count(manifest.Documents, "document"), out.Path) })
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

// envelopesOf yields the envelopes of a selection, and notes each in seen.
func envelopesOf(a *cli.App, s control.Selection, seen map[capsule.Digest]bool) iter.Seq2[[]byte, error] {
	return func(yield func([]byte, error) bool) {
		for {
			page, err := cli.Call(a, control.Offered, control.Fail, s)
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

// An Intake is one import, of any number of files.
type Intake struct {
	registry.Taken
	Refused []string `json:"refused"`

	to     string
	signer capsule.ID
}

func capsuleImport(a *cli.App) *cobra.Command {
	in := Intake{Refused: []string{}}
	var signer string
	cmd := &cobra.Command{
		Use:   "import (FILE | DIRECTORY | HTTPS-ADDRESS)…",
		Short: "Take in parcels and capsules, as if a peer had sent them",
		Long: `Each capsule is verified, retested and adopted as your trust in its own signers says.
A parcel's signature shows only who put it together.`,
		Example: "  thymus capsule import acme.capsules --signed-by did:key:z6Mk…",
		Args:    cobra.MinimumNArgs(1),
	}
	cmd.Flags().StringVar(&in.to, "to", "", "pass it all on to this `network` (default none)")
	cmd.Flags().StringVar(&signer, "signed-by", "", "take only parcels that this `ID` has signed")
	return a.Command(cmd, func(args []string) (err error) {
		if signer != "" {
			if in.signer, err = capsule.ParseID(signer); err != nil {
				return err
			}
		}
		if err := importAll(a, &in, args); err != nil {
			return err
		}
		a.Print(in, func() {
			a.Out.Line("Took in %s; %d known already.", term.Count(in.New, "document"), in.Known)
			if in.NoRoom > 0 {
				a.Out.Line("Left out %d by strangers, who have used their share of the disk; see stranger_disk_mib.", in.NoRoom)
			}
			for _, why := range in.Refused {
				a.Out.Line("Refused %s", why)
			}
		})
		return cli.FindingUnless(len(in.Refused)+in.NoRoom == 0)
	})
}

func importAll(a *cli.App, in *Intake, args []string) error {
	progress := a.Progress("reading")
	defer progress.Done()
	for _, arg := range args {
		sources, err := parcel.Sources(arg)
		if err != nil {
			return err
		}
		for _, source := range sources {
			if err := importOne(a, in, source, progress); err != nil {
				return err
			}
		}
	}
	if a.Client == nil {
		return nil
	}
	progress.Set("retesting")
	_, err := control.Deliver.Call(a.Ctx, a.Client, control.Delivery{Last: true})
	return err
}

func importOne(a *cli.App, in *Intake, source string, progress *term.Progress) error {
	p, err := parcel.Read(a.Ctx, source)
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
	if err := a.Connect(control.Create); err != nil {
		return err
	}
	for batch := range slices.Chunk(p.Envelopes, 256) {
		delivered, err := control.Deliver.Call(a.Ctx, a.Client, control.Delivery{Envelopes: batch, To: in.to, Private: p.Private})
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
