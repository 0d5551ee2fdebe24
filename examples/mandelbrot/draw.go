package main

import (
	"context"
	"image"
	"image/color"
	"math"

	"github.com/magpie/magpie/forkjoin"
)

// tileSide is the longest side of a rectangle that is not divided.
const tileSide = 16

// A picture says what to draw.
type picture struct {
	width, height int
	iterations    int
	tint          bool
}

// draw halves the picture until the parts are tiles. It uses SplitDo, where
// parallel.For over the rows would do, because only a task knows its worker.
func (p picture) draw(ctx context.Context, pool *forkjoin.Pool) (*image.RGBA, error) {
	img := image.NewRGBA(image.Rect(0, 0, p.width, p.height))
	var draw func(*forkjoin.Task, image.Rectangle)
	draw = func(t *forkjoin.Task, r image.Rectangle) {
		if t.Err() != nil {
			return
		}
		if max(r.Dx(), r.Dy()) <= tileSide {
			p.drawTile(img, r, t.Worker())
			return
		}
		a, b := r, r
		if r.Dx() >= r.Dy() {
			a.Max.X -= r.Dx() / 2
			b.Min.X = a.Max.X
		} else {
			a.Max.Y -= r.Dy() / 2
			b.Min.Y = a.Max.Y
		}
		forkjoin.SplitDo(t, draw, a, b)
	}
	return img, pool.Do(ctx, func(t *forkjoin.Task) error {
		draw(t, img.Bounds())
		return nil
	})
}

func (p picture) drawTile(img *image.RGBA, r image.Rectangle, worker int) {
	scale := max(3.2/float64(p.width), 2.4/float64(p.height))
	for y := r.Min.Y; y < r.Max.Y; y++ {
		for x := r.Min.X; x < r.Max.X; x++ {
			c := complex(float64(x-p.width/2)*scale-0.7, float64(y-p.height/2)*scale)
			light := glow(c, p.iterations)
			if p.tint {
				// Steps of the golden ratio keep any number of hues apart.
				img.SetRGBA(x, y, shade(float64(worker)*math.Phi, 0.3+0.7*light))
			} else {
				img.SetRGBA(x, y, shade(0.6+0.5*light, light))
			}
		}
	}
}

// glow is 0 inside the set. Outside, it rises towards 1 at the set's edge.
func glow(c complex128, iterations int) float64 {
	var z complex128
	for i := range iterations {
		z = z*z + c
		if norm := real(z)*real(z) + imag(z)*imag(z); norm > 1<<16 {
			steps := float64(i+5) - math.Log2(math.Log2(norm)) // smooth across bands
			return 1 - math.Exp(-max(steps, 0)/24)
		}
	}
	return 0
}

// shade returns the colour with a hue, in turns, and a brightness up to 1.
func shade(hue, light float64) color.RGBA {
	channel := func(offset float64) uint8 {
		return uint8(255 * light * (0.6 + 0.4*math.Cos(2*math.Pi*(hue-offset))))
	}
	return color.RGBA{channel(0), channel(1.0 / 3), channel(2.0 / 3), 255}
}
