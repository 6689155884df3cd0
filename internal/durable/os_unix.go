//go:build !windows

package durable

import (
	"io/fs"
	"os"
	"syscall"
)

func (osFS) SyncDir(dir string) error { return SyncAndClose(os.Open(dir)) }

func (osFS) Inode(name string) (uint64, error) {
	info, err := os.Stat(name)
	if err != nil {
		return 0, err
	}
	return Stat(info).Inode, nil
}

// Stat returns what info holds beyond fs.FileInfo.
func Stat(info fs.FileInfo) Metadata {
	if stat, ok := info.Sys().(*syscall.Stat_t); ok {
		return Metadata{Known: true, Inode: stat.Ino, User: int(stat.Uid), Group: int(stat.Gid)}
	}
	return Metadata{}
}
