package disk

import (
	"encoding/binary"
	"errors"
	"hash/crc32"
	"io"
)

// A frame is the length (4) and the CRC-32C (4) of its content, and that
// content, which is not empty. All numbers on disk are big-endian.
const frameHeader = 8

var (
	castagnoli = crc32.MakeTable(crc32.Castagnoli)
	errFrame   = errors.New("wrong checksum")
)

// appendFrame appends a frame whose content is the parts together.
func appendFrame(b []byte, parts ...[]byte) []byte {
	start := len(b)
	b = append(b, make([]byte, frameHeader)...)
	for _, part := range parts {
		b = append(b, part...)
	}
	content := b[start+frameHeader:]
	binary.BigEndian.PutUint32(b[start:], uint32(len(content)))
	binary.BigEndian.PutUint32(b[start+4:], crc32.Checksum(content, castagnoli))
	return b
}

// unframe returns the content of b, or nil unless b is one sound frame.
func unframe(b []byte) []byte {
	if len(b) <= frameHeader || int(binary.BigEndian.Uint32(b)) != len(b)-frameHeader ||
		binary.BigEndian.Uint32(b[4:]) != crc32.Checksum(b[frameHeader:], castagnoli) {
		return nil
	}
	return b[frameHeader:]
}

// readFrame returns, unchecked, the frame that begins at start. If its length
// is impossible for a file that ends at end, it returns nil.
func readFrame(file io.ReaderAt, start, end int64) ([]byte, error) {
	var header [frameHeader]byte
	if end-start <= frameHeader {
		return nil, nil
	}
	if _, err := file.ReadAt(header[:], start); err != nil {
		return nil, err
	}
	size := frameHeader + int64(binary.BigEndian.Uint32(header[:]))
	if size == frameHeader || size > end-start {
		return nil, nil
	}
	frame := make([]byte, size)
	_, err := file.ReadAt(frame, start)
	return frame, err
}
