name: ambit
arch: ${ARCH}
version: ${VERSION}
section: devel
maintainer: The Ambit project
license: MIT
description: |
  Local-first AI assistant and coding workbench
  Runs any model against your repositories, mail and team tools. Commands are
  sandboxed, and what a run changes can be undone.
recommends: [bubblewrap, git, ca-certificates]
overrides:
  deb:
    scripts: { postinstall: deb/postinst, postremove: deb/postrm }
contents:
  - { src: ambit, dst: /usr/bin/ambit }
  - { src: completions/ambit.bash, dst: /usr/share/bash-completion/completions/ambit }
  - { src: completions/ambit.fish, dst: /usr/share/fish/vendor_completions.d/ambit.fish }
  - { src: completions/_ambit, dst: /usr/share/zsh/vendor-completions/_ambit, packager: deb }
  - { src: completions/_ambit, dst: /usr/share/zsh/site-functions/_ambit, packager: rpm }
  - { src: deb/apparmor, dst: /usr/share/ambit/apparmor, packager: deb }
  - { src: LICENSE, dst: /usr/share/doc/ambit/copyright }
  - { src: LICENSE, dst: /usr/share/doc/ambit/LICENSE }
  - { src: NOTICES.txt, dst: /usr/share/doc/ambit/NOTICES.txt }
  - { src: "*.md", dst: /usr/share/doc/ambit/ }
  - { src: docs, dst: /usr/share/doc/ambit/docs, type: tree }
