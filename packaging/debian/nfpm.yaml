# make dist runs nfpm in the source's root, with an archive's files in stage/.
name: thymus
version: ${VERSION}
arch: ${ARCH}
section: net
priority: optional
maintainer: Thymus maintainers
description: |-
  federated failure memory for AI agents
  A node puts its agents' actions through a gate of rules, into a hash-chained
  ledger. A violation becomes a signed capsule with no private data, which
  peers retest on their own history before they adopt it.
depends: [adduser]
recommends: [ca-certificates]
umask: 0o022
# Files from outside stage/ name their modes, or the umask would decide them.
contents:
  - {src: stage/thymus, dst: /usr/bin/thymus}
  - {src: packaging/debian/config.yaml, dst: /etc/thymus/config.yaml, type: config, file_info: {mode: 0o644}}
  - {src: packaging/debian/environment, dst: /etc/thymus/environment, type: config, file_info: {mode: 0o644}}
  - {src: packaging/debian/thymus.service, dst: /lib/systemd/system/thymus.service, file_info: {mode: 0o644}}
  - {src: stage/completions/thymus.bash, dst: /usr/share/bash-completion/completions/thymus}
  - {src: stage/completions/thymus.fish, dst: /usr/share/fish/vendor_completions.d/thymus.fish}
  - {src: stage/completions/_thymus, dst: /usr/share/zsh/vendor-completions/_thymus}
  - {src: "stage/man/man1/*", dst: /usr/share/man/man1/}
  - {src: packaging/debian/copyright, dst: /usr/share/doc/thymus/copyright, file_info: {mode: 0o644}}
  - {src: stage/THIRD-PARTY-NOTICES.txt, dst: /usr/share/doc/thymus/THIRD-PARTY-NOTICES.txt}
  - {src: stage/README.md, dst: /usr/share/doc/thymus/README.md}
  - {src: stage/docs, dst: /usr/share/doc/thymus/docs, type: tree}
  - {src: stage/examples, dst: /usr/share/doc/thymus/examples, type: tree}
scripts:
  postinstall: packaging/debian/postinst
  preremove: packaging/debian/prerm
  postremove: packaging/debian/postrm
