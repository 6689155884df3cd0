package durable

import (
	"io/fs"
	"os"
	"syscall"
)

// SyncDir does nothing: Windows refuses to sync a directory opened for reading.
func (osFS) SyncDir(string) error { return nil }

func (osFS) Inode(name string) (uint64, error) {
	f, err := os.Open(name)
	if err != nil {
		return 0, err
	}
	defer f.Close()
	var info syscall.ByHandleFileInformation
	err = syscall.GetFileInformationByHandle(syscall.Handle(f.Fd()), &info)
	return uint64(info.FileIndexHigh)<<32 | uint64(info.FileIndexLow), err
}

// Stat returns nothing: Windows has no numbered owners.
func Stat(fs.FileInfo) Metadata { return Metadata{} }
