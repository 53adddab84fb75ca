name: ambit-desktop
arch: ${ARCH}
version: ${VERSION}
section: devel
maintainer: The Ambit project
license: MIT
description: |
  Ambit's workbench in a window of its own
  Adds a launcher entry, the system's folder dialog and notifications.
recommends: [xdg-utils]
overrides:
  deb:
    depends: [ambit, libwebkit2gtk-4.1-0, default-dbus-session-bus | dbus-session-bus]
  rpm:
    depends: [ambit, libwebkit2gtk-4.1.so.0()(64bit)]
contents:
  - { src: ambit-desktop, dst: /usr/bin/ambit-desktop }
  - { src: ambit-desktop.desktop, dst: /usr/share/applications/ambit-desktop.desktop }
  - { src: icon.svg, dst: /usr/share/icons/hicolor/scalable/apps/ambit-desktop.svg }
  - { src: icon.png, dst: /usr/share/icons/hicolor/512x512/apps/ambit-desktop.png }
  - { src: LICENSE, dst: /usr/share/doc/ambit-desktop/copyright }
  - { src: NOTICES.txt, dst: /usr/share/doc/ambit-desktop/NOTICES.txt }
