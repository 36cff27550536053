// Package calibration holds only tests. They feed simulated studies, whose truth is known, to the code that
// gives verdicts and plans, and count how often it is wrong.
package calibration
