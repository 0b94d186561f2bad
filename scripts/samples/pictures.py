"""Synthetic landscapes. A label is given more surely the more prominent its subject is."""

import io
import math
from random import Random
from zipfile import ZipFile, ZipInfo

import numpy as np
from PIL import Image, ImageDraw, ImageFilter

PICTURES = 450
WIDTH, HEIGHT = 1200, 800  # Drawn large and reduced, which smooths the edges.
SAVED = (600, 400)
SKIES = {  # each with variants of: top, horizon, the light on the land
    "day": [
        ((44, 126, 208), (196, 230, 244), (255, 255, 255)),
        ((40, 148, 196), (232, 242, 222), (255, 252, 238)),
        ((86, 140, 214), (250, 232, 212), (255, 248, 240)),
    ],
    "sunset": [
        ((72, 56, 134), (255, 158, 72), (236, 156, 140)),
        ((150, 56, 104), (255, 196, 92), (246, 164, 124)),
        ((50, 70, 130), (255, 128, 100), (214, 144, 156)),
    ],
    "night": [
        ((8, 12, 46), (48, 76, 138), (84, 104, 166)),
        ((20, 10, 54), (78, 66, 140), (100, 98, 166)),
    ],
}
GROUNDS = {"grass": (92, 162, 72), "desert": (232, 168, 92), "snow": (238, 244, 252)}
SHADOW = (16, 22, 64, 44)
PAINTS = [(214, 72, 62), (244, 196, 76), (60, 130, 190), (246, 238, 220), (226, 128, 70)]


def mix(a, b, share):
    return tuple(round(x + (y - x) * share) for x, y in zip(a, b, strict=True))


class Scene:
    def __init__(self, random):
        self.random, self.between, self.labels = random, random.uniform, set()
        self.image = Image.new("RGB", (WIDTH, HEIGHT))
        self.draw = ImageDraw.Draw(self.image, "RGBA")
        self.horizon = self.between(400, 500)
        self.distant = random.random() < 0.4  # Small things in mist, which are hard to call.
        self.sky()
        ground = random.choices(list(GROUNDS), [5, 2, 2])[0]
        cover = self.prominence(ground, 1) ** 0.35 if ground != "grass" else self.between(0, 0.3)
        self.land = mix(GROUNDS["grass"], GROUNDS["desert" if ground == "grass" else ground], cover)
        self.mountains(self.prominence("mountains", 0.5), snowy=ground == "snow")
        self.hill(self.horizon - 14, 20, 0.45)
        if wet := self.prominence("water", 0.2 if ground == "desert" else 0.55):
            self.water(wet)
        else:
            self.hill(self.horizon + 40, 30, 0.3)
            self.hill(self.horizon + 110, 38, 0.15)
        if self.distant:
            self.mist(self.between(70, 150))
        shore = self.hill(self.horizon + 40 + 240 * wet if wet else 650, 26, 0)
        things = self.scatter(self.house, "buildings", 0.35, 4)
        things += self.scatter(self.tree, "trees", 0.15 if ground == "desert" else 0.6, 12)
        for depth, x, size, paint in sorted(things, key=lambda thing: thing[0]):
            y, size = shore(x) + 12 + depth * (HEIGHT - 30 - shore(x)), size * (0.8 + depth / 2)
            self.draw.ellipse((x - 60 * size, y - 8 * size, x + 60 * size, y + 9 * size), SHADOW)
            paint(x, y, size)
        for depth, x, size, paint in self.scatter(self.bird, "birds", 0.25, 9):
            paint(x, 70 + 220 * depth, size)
        for depth, x, size, paint in self.scatter(self.balloon, "balloons", 0.14, 2):
            paint(x, 110 + 160 * depth, size)

    def prominence(self, label, chance):
        """Decide whether to draw something and how plainly, from 0 (absent) to 1."""
        if self.random.random() > chance * (1.25 if self.distant else 1):
            return 0
        amount = self.between(0.2, 0.45) if self.distant else min(self.between(0.7, 1.1), 1)
        if amount > self.random.gauss(0.33, 0.15):
            self.labels.add(label)
        return amount

    def scatter(self, paint, label, chance, most):
        amount, between = self.prominence(label, chance), self.between
        return [
            (between(0, 1), between(80, WIDTH - 80), (0.3 + amount) * between(0.75, 1.05), paint)
            for _ in range(math.ceil(amount * most))
        ]

    def lit(self, colour, haze=0):
        return mix([c * s / 255 for c, s in zip(colour, self.light, strict=True)], self.low, haze)

    def sky(self):
        time = self.random.choices(list(SKIES), [5, 3, 2])[0]
        late = self.prominence(time, 1) if time != "day" else 0
        self.dark = time == "night" and late > 0.35
        variants = self.random.choice(SKIES["day"]), self.random.choice(SKIES[time])
        self.top, self.low, self.light = (
            mix(a, b, late**0.5) for a, b in zip(*variants, strict=True)
        )
        for y in range(HEIGHT):
            self.draw.line((0, y, WIDTH, y), mix(self.top, self.low, min(y / self.horizon, 1)))
        for _ in range(90 * self.dark):
            star = (self.between(0, WIDTH), self.between(0, self.horizon))
            self.draw.circle(star, self.between(1, 3), (255, 255, 235, 220))
        self.sun = self.between(150, WIDTH - 150)
        y = 120 + (self.horizon - 220) * late if time == "sunset" else self.between(80, 170)
        glow = (255, 214, 140) if time == "sunset" else (255, 248, 220)
        reach = 150 if self.dark else 420
        halo = Image.radial_gradient("L").point(lambda far: 190 * max(1 - far / 180, 0) ** 2)
        corner = round(self.sun - reach), round(y - reach)
        self.image.paste(glow, corner, halo.resize((2 * reach, 2 * reach)))
        self.draw.circle((self.sun, y), 58 if time == "sunset" else 38, (255, 246, 214))
        for _ in range(self.random.randrange(2 if self.dark else 5)):
            self.cloud(self.between(0, WIDTH), self.between(70, 270), self.between(22, 44))

    def cloud(self, x, y, r):
        colour = self.lit((255, 255, 255), 0.2)
        for across, size in ((-1.7, 0.6), (-0.6, 1), (0.7, 1.25), (1.9, 0.7)):
            radius = r * size * self.between(0.85, 1.1)
            self.draw.circle((x + across * r, y + 0.5 * r - radius), radius, colour)
        self.draw.rounded_rectangle((x - 3.2 * r, y, x + 3.2 * r, y + 0.6 * r), r, colour)
        underside = (x - 2.2 * r, y + 0.35 * r, x + 4 * r, y + 0.75 * r)
        self.draw.rounded_rectangle(underside, r, mix(colour, self.top, 0.18))

    def shaded(self, outline, top, bottom, upper, lower):
        """Fill a shape with a colour that changes from `upper` at `top` to `lower` at `bottom`."""
        mask = Image.new("L", self.image.size)
        ImageDraw.Draw(mask).polygon(outline, 255)
        share = np.interp(np.arange(HEIGHT), [top, bottom], [0, 1])[:, None, None]
        column = Image.fromarray((upper + np.subtract(lower, upper) * share).astype(np.uint8))
        self.image.paste(column.resize(self.image.size), mask=mask)

    def jagged(self, start, end, depth=4):
        """The points of a rocky line from `start`, up to but without `end`."""
        if not depth:
            return [start]
        spread = math.dist(start, end) * 0.07
        middle = tuple(
            (a + b) / 2 + self.between(-spread, spread) for a, b in zip(start, end, strict=True)
        )
        return self.jagged(start, middle, depth - 1) + self.jagged(middle, end, depth - 1)

    def mist(self, thickness):
        colour = mix(self.low, self.lit((255, 255, 255)), 0.5)
        for y in range(HEIGHT):
            alpha = thickness * 1.4 * math.exp(-(((y - self.horizon - 10) / 110) ** 2))
            self.draw.line((0, y, WIDTH, y), (*colour, round(alpha)))

    def mountains(self, amount, snowy):
        rock, base = mix((62, 84, 158), self.land, 0.12), self.horizon + 30
        for haze in (0.6, 0.5, 0.35, 0.2, 0.05) if amount else ():
            x, tall = self.between(0, WIDTH), 40 + 330 * amount * self.between(0.6, 1)
            wide, peak = 150 + tall * self.between(0.7, 1.1), (x, base - tall)
            left, right = (x - wide, base), (x + wide, base)
            east, west = [*self.jagged(peak, right), right], [*self.jagged(peak, left), left]
            outline = west[::-1] + east
            self.shaded(outline, peak[1], base, self.lit(rock, haze), self.lit(rock, haze + 0.3))
            if tall > (120 if snowy else 250):
                line = self.jagged(east[5], (x, peak[1] + tall * 0.24), 2)
                line += self.jagged((x - wide * 0.08, peak[1] + tall * 0.38), west[5], 2)
                self.draw.polygon(east[:5] + line + west[5::-1], self.lit((250, 250, 255), haze))
            foot = (x + self.between(-0.1, 0.2) * wide, base)
            unlit = east if self.sun < x else west
            self.draw.polygon([*self.jagged(peak, foot), foot, *unlit[::-1]], SHADOW)

    def hill(self, level, swell, haze):
        phase, length = self.between(0, 7), self.between(150, 300)

        def height(x):
            return level + swell * (math.sin(x / length + phase) + math.sin(x / 97 - phase) / 5)

        outline = [(x, height(x)) for x in range(0, WIDTH + 1, 10)] + [(WIDTH, HEIGHT), (0, HEIGHT)]
        crest, hollow = (
            self.lit(self.land, haze),
            self.lit(mix(self.land, (20, 50, 110), 0.3), haze),
        )
        self.shaded(outline, level - swell, level + 170, crest, hollow)
        return height

    def water(self, amount):
        top, deep = round(self.horizon + 16), self.lit((20, 104, 168))
        above = self.image.crop((0, 2 * top - HEIGHT, WIDTH, top))
        mirrored = above.transpose(Image.Transpose.FLIP_TOP_BOTTOM)
        self.image.paste(mirrored.filter(ImageFilter.BoxBlur((9, 2))), (0, top))
        for y in range(top, HEIGHT):
            self.draw.line((0, y, WIDTH, y), (*deep, min(115 + (y - top) // 3, 230)))
        for number in range(50):
            x = self.between(0, WIDTH) if number % 2 else self.random.gauss(self.sun, 30)
            y, long = self.between(top + 6, HEIGHT), self.between(10, 45)
            self.draw.line((x - long, y, x + long, y), (255, 248, 225, 70), 3)
        for depth, x, size, paint in self.scatter(self.boat, "boats", 0.55 * (amount > 0.3), 2):
            paint(x, top + 20 + depth * 130 * amount, size)

    def shape(self, x, y, size, colour, *points):
        corners = np.reshape(points, (-1, 2)) * size + (x, y)
        self.draw.polygon(corners.ravel().tolist(), colour)

    def boat(self, x, y, size):
        hull = self.lit(self.random.choice(PAINTS))
        self.shape(x, y, size, (255, 255, 255, 40), -50, 8, 50, 8, 2, 70)
        self.shape(x, y, size, hull, -62, -18, 66, -18, 44, 6, -46, 6)
        self.shape(x, y, size, self.lit((255, 252, 240)), 0, -140, 0, -24, -56, -24)
        self.shape(x, y, size, self.lit((240, 224, 200)), 6, -120, 6, -24, 54, -24)

    def house(self, x, y, size):
        wall, roof = self.lit(self.random.choice(PAINTS)), self.lit((104, 60, 56))
        tall = self.random.choice([-66, -66, -104])
        self.shape(x, y, size, wall, -56, 0, -56, tall, 56, tall, 56, 0)
        self.shape(x, y + tall * size, size, roof, 22, -30, 22, -58, 34, -58, 34, -30)
        self.shape(x, y + tall * size, size, SHADOW, -56, 0, 56, 0, 56, 9, -56, 9)
        self.shape(x, y + tall * size, size, roof, -68, 0, -36, -42, 36, -42, 68, 0)
        self.shape(x, y, size, roof, -10, 0, -10, -40, 10, -40, 10, 0)
        glass = (255, 220, 120) if self.dark else self.lit((56, 76, 104))
        for up in range(-28, tall + 20, -40):
            for left in (-42, 24):
                corner = (x + left * size, y + up * size)
                self.shape(*corner, size, glass, 0, 0, 18, 0, 18, -20, 0, -20)

    def tree(self, x, y, size):
        leaves = mix((28, 92, 66), (74, 132, 56), self.random.random())
        self.shape(x, y, size, self.lit((92, 64, 48)), -7, 0, -5, -60, 5, -60, 7, 0)
        if self.land[2] > 150 or self.random.random() < 0.5:
            for tier in range(3):
                colour = self.lit(mix(leaves, (200, 230, 190), tier * 0.07))
                scale = size * (1 - tier * 0.2)
                foot = y - (26 + 38 * tier) * size
                self.shape(x, foot, scale, colour, -48, 0, 0, -80, 48, 0)
                self.shape(x, foot, scale, SHADOW, 0, 0, 0, -80, 48 if self.sun < x else -48, 0)
        else:
            for tier, (across, up) in enumerate([(24, 76), (-24, 78), (0, 110)]):
                colour = self.lit(mix(leaves, (190, 220, 110), tier * 0.12))
                self.draw.circle((x + across * size, y - up * size), 36 * size, colour)

    def bird(self, x, y, size):
        lift = self.between(-16, 2)
        wings = (-32, lift, -14, -13, 0, -2, 14, -13, 32, lift, 14, -6, 0, 6, -14, -6)
        self.shape(x, y, size, (214, 220, 236) if self.dark else (44, 44, 66), *wings)

    def balloon(self, x, y, size):
        outer, inner = (self.lit(paint) for paint in self.random.sample(PAINTS, 2))
        self.shape(x, y, size, outer, -48, 36, 48, 36, 11, 80, -11, 80)
        for wide, colour in ((60, outer), (38, inner), (14, outer)):
            box = (x - wide * size, y - 60 * size, x + wide * size, y + 60 * size)
            self.draw.ellipse(box, colour)
        self.draw.line((x, y + 80 * size, x, y + 92 * size), self.lit((92, 64, 48)), 2)
        self.shape(x, y, size, self.lit((120, 82, 52)), -11, 90, 11, 90, 9, 106, -9, 106)


def write_pictures(path, seed=0):
    random, rows = Random(seed), ["file,labels"]
    with ZipFile(path, "w") as archive:
        while len(rows) <= PICTURES:
            scene = Scene(random)
            if not scene.labels:  # An empty cell would mean "not labelled yet".
                continue
            name, jpeg = f"scene-{len(rows):03}.jpg", io.BytesIO()
            picture = scene.image.resize(SAVED, Image.Resampling.BOX)
            picture.save(jpeg, "JPEG", quality=72, optimize=True)
            # ZipInfo's fixed date keeps the archive the same from run to run.
            archive.writestr(ZipInfo(f"images/{name}"), jpeg.getvalue())
            labels = "|".join(sorted(scene.labels)) if random.random() < 0.7 else ""
            rows.append(f"{name},{labels}")
        archive.writestr(ZipInfo("labels.csv"), "\n".join(rows) + "\n")
