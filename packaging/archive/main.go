// Archive packs a folder's content into a .zip or a .tar.gz, without the name of whoever built it.
//
//	archive FOLDER FILE
package main

import (
	"archive/tar"
	"archive/zip"
	"compress/gzip"
	"errors"
	"io"
	"io/fs"
	"log"
	"os"
	"strings"
)

func main() {
	log.SetFlags(0)
	if len(os.Args) != 3 {
		log.Fatal("usage: archive FOLDER FILE")
	}
	file, err := os.Create(os.Args[2])
	if err != nil {
		log.Fatal(err)
	}
	pack := writeTar
	if strings.HasSuffix(file.Name(), ".zip") {
		pack = writeZip
	}
	if err := errors.Join(pack(file, os.DirFS(os.Args[1])), file.Close()); err != nil {
		log.Fatal(err)
	}
}

func writeZip(out io.Writer, tree fs.FS) error {
	archive := zip.NewWriter(out)
	return errors.Join(archive.AddFS(tree), archive.Close())
}

func writeTar(out io.Writer, tree fs.FS) error {
	packed := gzip.NewWriter(out)
	archive := tar.NewWriter(packed)
	err := fs.WalkDir(tree, ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		info, statErr := entry.Info()
		content, readErr := fs.ReadFile(tree, name)
		if err := errors.Join(statErr, readErr); err != nil {
			return err
		}
		if err := archive.WriteHeader(&tar.Header{Name: name, Mode: int64(info.Mode().Perm()), Size: int64(len(content)), ModTime: info.ModTime()}); err != nil {
			return err
		}
		_, err = archive.Write(content)
		return err
	})
	return errors.Join(err, archive.Close(), packed.Close())
}
