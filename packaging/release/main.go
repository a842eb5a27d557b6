// Command release builds a release from the last commit: an archive for each
// platform, Debian packages, and their checksums. The same commit and the same
// release of Go give the same bytes.
package main

import (
	"archive/zip"
	"bytes"
	"crypto/sha256"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"
	"time"

	"github.com/thymus-network/thymus/internal/base/version"
)

const (
	everyTarget = "linux/amd64 linux/arm64 darwin/amd64 darwin/arm64 windows/amd64 windows/arm64"
	nfpm        = "github.com/goreleaser/nfpm/v2/cmd/nfpm@v2.48.0"
	sumsFile    = "SHA256SUMS"
)

func main() {
	out := flag.String("out", "dist", "the `folder` to write to")
	targets := flag.String("targets", "", "the `platforms` to build (default "+everyTarget+")")
	flag.Parse()
	if *targets == "" {
		*targets = everyTarget
	}
	if err := run(*out, strings.Fields(*targets)); err != nil {
		fmt.Fprintln(os.Stderr, "release:", err)
		os.Exit(1)
	}
}

// A release is one commit's source, in a folder of its own.
type release struct {
	source, out string
	date        time.Time
	// common is what every archive has.
	common files
}

func run(out string, targets []string) (err error) {
	r := &release{common: files{}}
	if r.out, err = filepath.Abs(out); err != nil {
		return err
	} else if r.source, err = os.MkdirTemp("", "thymus-dist-"); err != nil {
		return err
	}
	defer os.RemoveAll(r.source)
	for _, step := range []func() error{r.export, r.gatherCommon, func() error { return os.MkdirAll(r.out, 0o755) }} {
		if err := step(); err != nil {
			return err
		}
	}
	for _, target := range targets {
		system, arch, _ := strings.Cut(target, "/")
		if err := r.pack(system, arch); err != nil {
			return fmt.Errorf("%s: %w", target, err)
		}
	}
	return r.writeSums()
}

// export takes the source from git, so that no stray file and no file's date or mode gets in.
func (r *release) export() error {
	if changes, _ := output("", nil, "git", "status", "--porcelain", "--untracked-files=no"); len(changes) > 0 {
		fmt.Fprintln(os.Stderr, "release: changes that are not committed are left out")
	}
	stamp, err := output("", nil, "git", "log", "-1", "--no-show-signature", "--format=%ct")
	if err != nil {
		return err
	}
	seconds, err := strconv.ParseInt(strings.TrimSpace(string(stamp)), 10, 64)
	if err != nil {
		return err
	}
	r.date = time.Unix(seconds, 0).UTC()
	archive, err := output("", nil, "git", "archive", "--format=zip", "HEAD")
	if err != nil {
		return err
	}
	source, err := zip.NewReader(bytes.NewReader(archive), int64(len(archive)))
	if err != nil {
		return err
	}
	return os.CopyFS(r.source, source)
}

func (r *release) gatherCommon() error {
	program, err := r.build(runtime.GOOS, runtime.GOARCH)
	if err != nil {
		return err
	}
	for shell, name := range map[string]string{"bash": "thymus.bash", "zsh": "_thymus", "fish": "thymus.fish", "powershell": "thymus.ps1"} {
		if r.common["completions/"+name], err = r.command(nil, program, "completion", shell); err != nil {
			return err
		}
	}
	if _, err := r.command(nil, program, "man", filepath.Join("man", "man1")); err != nil {
		return err
	}
	return r.common.add(r.source, "LICENSE", "README.md", "SECURITY.md", "docs", "examples", "man")
}

func platform(system, arch string) []string {
	return []string{"GOOS=" + system, "GOARCH=" + arch}
}

func (r *release) build(system, arch string) (program string, err error) {
	program = filepath.Join(r.source, "bin", system+"_"+arch, "thymus")
	if system == "windows" {
		program += ".exe"
	}
	_, err = r.command(platform(system, arch), "go", "build", "-trimpath", "-buildvcs=false", "-ldflags=-s -w", "-o", program, "./cmd/thymus")
	return program, err
}

func (r *release) pack(system, arch string) error {
	program, err := r.build(system, arch)
	if err != nil {
		return err
	}
	all := r.common.with(system)
	if all[filepath.Base(program)], err = os.ReadFile(program); err != nil {
		return err
	} else if all["THIRD-PARTY-NOTICES.txt"], err = r.notices(platform(system, arch)); err != nil {
		return err
	}
	name := fmt.Sprintf("thymus_%s_%s_%s", version.Number, system, arch)
	write, ending := all.tarGz, ".tar.gz"
	if system == "windows" {
		write, ending = all.zip, ".zip"
	}
	archive, err := write(name, r.date)
	if err == nil {
		err = os.WriteFile(filepath.Join(r.out, name+ending), archive, 0o644)
	}
	if err != nil || system != "linux" {
		return err
	}
	return r.debian(all, arch)
}

func (r *release) debian(all files, arch string) error {
	stage := filepath.Join(r.source, "stage")
	if err := all.stage(stage, r.date); err != nil {
		return err
	}
	_, err := r.command([]string{"VERSION=" + version.Number, "ARCH=" + arch}, "go", "run", nfpm, "package",
		"--config", "packaging/debian/nfpm.yaml", "--target", filepath.Join(r.out, fmt.Sprintf("thymus_%s_%s.deb", version.Number, arch)))
	return err
}

// writeSums covers all of this version in the folder, so that targets can be built one at a time.
func (r *release) writeSums() error {
	built, err := os.ReadDir(r.out)
	if err != nil {
		return err
	}
	var sums bytes.Buffer
	for _, file := range built {
		if strings.HasPrefix(file.Name(), "thymus_"+version.Number+"_") {
			data, err := os.ReadFile(filepath.Join(r.out, file.Name()))
			if err != nil {
				return err
			}
			fmt.Fprintf(&sums, "%x  %s\n", sha256.Sum256(data), file.Name())
		}
	}
	fmt.Fprint(os.Stdout, sums.String())
	return os.WriteFile(filepath.Join(r.out, sumsFile), sums.Bytes(), 0o644)
}

// command runs in the source, with all that could change the bytes fixed. An
// empty variable would let a setting of go env -w through.
func (r *release) command(env []string, argv ...string) ([]byte, error) {
	fixed := []string{
		"CGO_ENABLED=0", "GOFLAGS=-mod=readonly", "GOWORK=off", "GOAMD64=v1", "GOARM64=v8.0", "GOFIPS140=off",
		"TZ=UTC", fmt.Sprint("SOURCE_DATE_EPOCH=", r.date.Unix()),
	}
	return output(r.source, append(fixed, env...), argv...)
}

func output(dir string, env []string, argv ...string) ([]byte, error) {
	cmd := exec.Command(argv[0], argv[1:]...)
	cmd.Dir, cmd.Env, cmd.Stderr = dir, append(os.Environ(), env...), os.Stderr
	out, err := cmd.Output()
	if err != nil {
		return nil, fmt.Errorf("%s: %w\n%s", strings.Join(argv, " "), err, out)
	}
	return out, nil
}
