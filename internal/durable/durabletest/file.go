package durabletest

import "bytes"

// file is an open file. It keeps its node through a rename or a removal.
type file struct {
	*node
	fs        *FS
	name      string
	holdsLock bool
}

func (f *file) lock() func() {
	f.fs.mu.Lock()
	return f.fs.mu.Unlock
}

// resize cuts data, or pads it with zeros.
func resize(data []byte, size int64) []byte {
	return append(data, make([]byte, max(0, size-int64(len(data))))...)[:size]
}

func (f *file) ReadAt(p []byte, offset int64) (int, error) {
	defer f.lock()()
	return bytes.NewReader(f.data).ReadAt(p, offset)
}

func (f *file) Size() (int64, error) {
	defer f.lock()()
	return int64(len(f.data)), nil
}

func (f *file) WriteAt(p []byte, offset int64) (int, error) {
	defer f.lock()()
	fault, err := f.fs.fault("write", f.name)
	if fault == Lost {
		return 0, err
	}
	if fault == Partial {
		p = p[:len(p)/2]
	}
	end := offset + int64(len(p))
	f.data = resize(f.data, max(end, int64(len(f.data))))
	f.dirty = append(f.dirty, [2]int64{offset, end})
	return copy(f.data[offset:], p), err
}

func (f *file) Truncate(size int64) error {
	defer f.lock()()
	return f.fs.change("truncate", f.name, func() { f.data = resize(f.data, size) })
}

func (f *file) Sync() error {
	defer f.lock()()
	dirty, size := f.dirty, int64(len(f.data))
	f.dirty = nil
	return f.fs.change("sync", f.name, func() {
		f.syncedData = resize(f.syncedData, size)
		for _, span := range dirty {
			from, to := min(span[0], size), min(span[1], size)
			copy(f.syncedData[from:to], f.data[from:to])
		}
	})
}

func (f *file) Close() error {
	defer f.lock()()
	if f.holdsLock {
		f.locked, f.holdsLock = false, false
	}
	return nil
}
