# packaging/dist runs GoReleaser with this, in a copy of the last commit. See docs/install.md.
version: 2
project_name: thymus
snapshot:
  version_template: "{{ .Env.VERSION }}"

builds:
  - id: thymus-hook
    main: ./cmd/thymus-hook
    binary: thymus-hook
    # packaging/dist narrows these lines to TARGETS.
    targets: [linux_amd64, linux_arm64, darwin_amd64, darwin_arm64, windows_amd64, windows_arm64]
    flags: [-trimpath, -buildvcs=false]
    ldflags: [-s -w]
    mod_timestamp: "{{ .Env.SOURCE_DATE_EPOCH }}"
  - id: thymus
    main: ./cmd/thymus
    targets: [linux_amd64, linux_arm64, darwin_amd64, darwin_arm64, windows_amd64, windows_arm64]
    flags: [-trimpath, -buildvcs=false]
    ldflags: [-s -w]
    mod_timestamp: "{{ .Env.SOURCE_DATE_EPOCH }}"
    hooks:
      post:
        - cmd: packaging/stage stage/{{ .Os }}_{{ .Arch }}
          env: ["GOOS={{ .Os }}", "GOARCH={{ .Arch }}"]

archives:
  - name_template: thymus_{{ .Version }}_{{ .Os }}_{{ .Arch }}
    wrap_in_directory: true
    format_overrides:
      - {goos: windows, formats: [zip]}
    builds_info: &root {owner: root, group: root}
    files:
      - {src: "stage/{{ .Os }}_{{ .Arch }}", dst: ., info: *root}

nfpms:
  - formats: [deb]
    file_name_template: thymus_{{ .Version }}_{{ .Arch }}
    section: net
    priority: optional
    maintainer: Thymus maintainers
    description: |-
      federated failure memory for AI agents
      A node puts its agents' actions through a gate of rules, into a hash-chained
      ledger. A violation becomes a signed capsule with no private data, which
      peers retest on their own history before they adopt it.
    dependencies: [adduser]
    recommends: [ca-certificates]
    umask: 0o022
    contents:
      - {src: packaging/debian/config.yaml, dst: /etc/thymus/config.yaml, type: config}
      - {src: packaging/debian/environment, dst: /etc/thymus/environment, type: config}
      - {src: packaging/debian/thymus.service, dst: /lib/systemd/system/thymus.service}
      - {src: completions/thymus.bash, dst: /usr/share/bash-completion/completions/thymus}
      - {src: completions/thymus.fish, dst: /usr/share/fish/vendor_completions.d/thymus.fish}
      - {src: completions/_thymus, dst: /usr/share/zsh/vendor-completions/_thymus}
      - {src: "man.gz/*", dst: /usr/share/man/man1/}
      - {src: packaging/debian/copyright, dst: /usr/share/doc/thymus/copyright}
      - {src: "stage/linux_{{ .Arch }}/THIRD-PARTY-NOTICES.txt", dst: /usr/share/doc/thymus/THIRD-PARTY-NOTICES.txt}
      - {src: README.md, dst: /usr/share/doc/thymus/README.md}
      - {src: docs, dst: /usr/share/doc/thymus/docs, type: tree}
      - {src: examples, dst: /usr/share/doc/thymus/examples, type: tree}
    scripts:
      postinstall: packaging/debian/postinst
      preremove: packaging/debian/prerm
      postremove: packaging/debian/postrm

# packaging/dist writes SHA256SUMS, as it also covers what earlier runs have built.
checksum:
  disable: true
release:
  disable: true
