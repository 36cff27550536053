// Package speed holds the benchmarks behind docs/speed.md, and no test:
//
//	go test ./test/speed -bench . -benchtime 1x
package speed
