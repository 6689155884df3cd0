// Package cputime lets benchmarks report CPU time, which a busy machine and
// waits for the disk disturb less than they do the clock.
package cputime

import (
	"crypto/ed25519"
	"syscall"
	"time"
)

// Of returns the CPU time that the whole process used while work ran.
func Of(work func()) time.Duration {
	before := used()
	work()
	return used() - before
}

func used() time.Duration {
	var usage syscall.Rusage
	_ = syscall.Getrusage(syscall.RUSAGE_SELF, &usage) // It fails only for a wrong argument.
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}

// Ed25519 returns what the standard library takes to make and to check one bare
// signature of a digest.
func Ed25519() (sign, verify time.Duration) {
	const rounds = 4000
	public, private, _ := ed25519.GenerateKey(nil)
	digest, signatures := make([]byte, 32), make([][]byte, rounds)
	sign = Of(func() {
		for i := range signatures {
			digest[0], digest[1] = byte(i), byte(i>>8)
			signatures[i] = ed25519.Sign(private, digest)
		}
	})
	verify = Of(func() {
		for i, signature := range signatures {
			digest[0], digest[1] = byte(i), byte(i>>8)
			ed25519.Verify(public, digest, signature)
		}
	})
	return sign / rounds, verify / rounds
}
