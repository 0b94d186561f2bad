"""Synthetic landscapes. A label is given more surely the more prominent its subject is."""

import io
import math
from random import Random
from zipfile import ZipFile, ZipInfo

import numpy as np
from PIL import Image, ImageDraw

PICTURES = 450
WIDTH, HEIGHT = 1200, 800  # Drawn large and reduced, which smooths the edges.
SAVED = (420, 280)
SKIES = {  # top, horizon, the light on the land
    "day": ((74, 148, 214), (205, 232, 242), (255, 255, 255)),
    "sunset": ((84, 66, 138), (255, 160, 84), (226, 160, 150)),
    "night": ((10, 16, 48), (52, 70, 122), (84, 100, 156)),
}
GROUNDS = {"grass": (112, 168, 84), "desert": (228, 178, 108), "snow": (238, 244, 252)}
PAINTS = [(214, 72, 62), (244, 196, 76), (60, 130, 190), (246, 238, 220), (226, 128, 70)]


def mix(a, b, share):
    return tuple(round(x + (y - x) * share) for x, y in zip(a, b, strict=True))


class Scene:
    def __init__(self, random):
        self.random, self.between, self.labels = random, random.uniform, set()
        self.image = Image.new("RGB", (WIDTH, HEIGHT))
        self.draw = ImageDraw.Draw(self.image, "RGBA")
        self.horizon = self.between(400, 500)
        self.distant = random.random() < 0.55  # Small things in mist, which are hard to call.
        self.sky()
        ground = random.choices(list(GROUNDS), [5, 2, 2])[0]
        cover = self.prominence(ground, 1) ** 0.35 if ground != "grass" else self.between(0, 0.3)
        self.land = mix(GROUNDS["grass"], GROUNDS["desert" if ground == "grass" else ground], cover)
        self.mountains(self.prominence("mountains", 0.5), snowy=ground == "snow")
        self.hill(self.horizon - 10, 22, 0.4)
        if wet := self.prominence("water", 0.2 if ground == "desert" else 0.55):
            self.water(wet)
        else:
            self.hill(self.horizon + 70, 35, 0.2)
        shore = self.hill(self.horizon + 40 + 240 * wet if wet else 640, 26, 0)
        things = self.scatter(self.house, "buildings", 0.35, 4)
        things += self.scatter(self.tree, "trees", 0.15 if ground == "desert" else 0.6, 12)
        for depth, x, size, paint in sorted(things, key=lambda thing: thing[0]):
            paint(x, shore(x) + 12 + depth * (HEIGHT - 30 - shore(x)), size * (0.7 + depth / 2))
        for depth, x, size, paint in self.scatter(self.bird, "birds", 0.25, 9):
            paint(x, 70 + 220 * depth, size)
        for depth, x, size, paint in self.scatter(self.balloon, "balloons", 0.14, 2):
            paint(x, 110 + 160 * depth, size)
        if self.distant:
            self.mist(self.between(60, 170))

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
        self.top, self.low, self.light = (
            mix(a, b, late**0.6) for a, b in zip(SKIES["day"], SKIES[time], strict=True)
        )
        for y in range(HEIGHT):
            self.draw.line((0, y, WIDTH, y), mix(self.top, self.low, min(y / self.horizon, 1)))
        for _ in range(90 * self.dark):
            star = (self.between(0, WIDTH), self.between(0, self.horizon))
            self.draw.circle(star, self.between(1, 3), (255, 255, 235, 220))
        self.sun = self.between(150, WIDTH - 150)
        y = 120 + (self.horizon - 220) * late if time == "sunset" else self.between(80, 170)
        for radius, alpha in ((120, 20), (90, 30), (66, 45), (44, 255)):
            self.draw.circle((self.sun, y), radius, (255, 244, 208, alpha))
        for _ in range(self.random.randrange(2 if self.dark else 5)):
            x, y, r = self.between(0, WIDTH), self.between(70, 270), self.between(26, 48)
            colour = self.lit((255, 255, 255), 0.25)
            self.draw.rounded_rectangle((x - 2.6 * r, y, x + 2.6 * r, y + r), r / 2, colour)
            self.draw.circle((x - 0.8 * r, y + 0.1 * r), 0.85 * r, colour)
            self.draw.circle((x + 0.6 * r, y - 0.15 * r), 1.1 * r, colour)

    def mist(self, thickness):
        colour = mix(self.low, self.lit((255, 255, 255)), 0.5)
        for y in range(HEIGHT):
            alpha = thickness * (0.3 + 0.7 * math.exp(-(((y - self.horizon - 60) / 200) ** 2)))
            self.draw.line((0, y, WIDTH, y), (*colour, round(alpha)))

    def mountains(self, amount, snowy):
        rock = mix((104, 114, 146), self.land, 0.2)
        for haze in (0.55, 0.45, 0.3, 0.15, 0.05) if amount else ():
            x, base = self.between(0, WIDTH), self.horizon + 30
            tall = 40 + 300 * amount * self.between(0.6, 1)
            wide, y = 150 + tall * self.between(0.7, 1.1), base - tall
            self.draw.polygon([x - wide, base, x, y, x + wide, base], self.lit(rock, haze))
            if tall > (120 if snowy else 260):
                cap = [(0, 0), (3, 3), (1.4, 2.4), (0.4, 3.4), (-1, 2.5), (-3, 3)]
                points = [(x + wide * a / 10, y + tall * b / 10) for a, b in cap]
                self.draw.polygon(points, self.lit((250, 250, 255), haze))
            shade = [x, y, x + wide, base, x + wide / 5, base, x - wide / 16, y + tall / 2]
            self.draw.polygon(shade, (20, 24, 70, 36))

    def hill(self, level, swell, haze):
        phase, length = self.between(0, 7), self.between(150, 300)

        def height(x):
            return level + swell * math.sin(x / length + phase)

        outline = [(x, height(x)) for x in range(0, WIDTH + 1, 10)]
        self.draw.polygon([*outline, (WIDTH, HEIGHT), (0, HEIGHT)], self.lit(self.land, haze))
        return height

    def water(self, amount):
        top, deep = self.horizon + 16, self.lit((36, 116, 170))
        for y in range(int(top), HEIGHT):
            self.draw.line((0, y, WIDTH, y), mix(self.low, deep, min(0.5 + (y - top) / 400, 1)))
        for number in range(60):
            x = self.between(0, WIDTH) if number % 2 else self.random.gauss(self.sun, 30)
            y, long = self.between(top + 6, HEIGHT), self.between(10, 45)
            self.draw.line((x - long, y, x + long, y), (255, 248, 225, 80), 3)
        for depth, x, size, paint in self.scatter(self.boat, "boats", 0.55 * (amount > 0.3), 2):
            paint(x, top + 20 + depth * 130 * amount, size)

    def shape(self, x, y, size, colour, *points):
        corners = np.reshape(points, (-1, 2)) * size + (x, y)
        self.draw.polygon(corners.ravel().tolist(), colour)

    def boat(self, x, y, size):
        hull = self.lit(self.random.choice(PAINTS))
        self.shape(x, y, size, hull, -62, -18, 66, -18, 44, 6, -46, 6)
        self.shape(x, y, size, self.lit((255, 252, 240)), 0, -140, 0, -24, -56, -24)
        self.shape(x, y, size, self.lit((240, 224, 200)), 6, -120, 6, -24, 54, -24)

    def house(self, x, y, size):
        wall, roof = self.lit(self.random.choice(PAINTS)), self.lit((104, 60, 56))
        tall = self.random.choice([-66, -66, -104])
        self.shape(x, y, size, wall, -56, 0, -56, tall, 56, tall, 56, 0)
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
                self.shape(x, y - (26 + 38 * tier) * size, scale, colour, -48, 0, 0, -80, 48, 0)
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
            picture.save(jpeg, "JPEG", quality=75, optimize=True)
            # ZipInfo's fixed date keeps the archive the same from run to run.
            archive.writestr(ZipInfo(f"images/{name}"), jpeg.getvalue())
            labels = "|".join(sorted(scene.labels)) if random.random() < 0.7 else ""
            rows.append(f"{name},{labels}")
        archive.writestr(ZipInfo("labels.csv"), "\n".join(rows) + "\n")
