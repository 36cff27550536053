package awake

import (
	"testing"
	"testing/synctest"
	"time"
)

func TestATimerLeavesOutASuspension(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		began, expired := time.Now(), make(chan time.Duration)
		timer := AfterFunc(10*time.Second, func() { expired <- time.Since(began) })
		time.Sleep(4*time.Second + step/2)
		// To the timer, a second has passed since its last step.
		timer.mutex.Lock()
		timer.last = timer.last.Add(-time.Second)
		timer.mutex.Unlock()
		if after := <-expired; after != 10*time.Second+step || timer.Stop() != 10*time.Second {
			t.Errorf("expired after %v", after)
		}
	})
}

func TestAStoppedTimerNeverExpires(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		timer := AfterFunc(time.Second, func() { t.Error("it expired") })
		time.Sleep(600 * time.Millisecond)
		if ran := timer.Stop(); ran != 600*time.Millisecond {
			t.Errorf("it ran for %v", ran)
		}
		time.Sleep(time.Minute)
	})
}
