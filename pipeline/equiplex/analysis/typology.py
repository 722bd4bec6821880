"""Identifiers and classification of the 32 languages, for joins with WALS and Grambank."""

from typing import NamedTuple

# Glottocodes and families follow Glottolog; genera follow WALS.
_TABLE = """\
ar arb stan1318 Semitic Afro-Asiatic
bg bul bulg1262 Slavic Indo-European
ca cat stan1289 Romance Indo-European
cs ces czec1258 Slavic Indo-European
da dan dani1285 Germanic Indo-European
de deu stan1295 Germanic Indo-European
el ell mode1248 Greek Indo-European
en eng stan1293 Germanic Indo-European
es spa stan1288 Romance Indo-European
et ekk esto1258 Finnic Uralic
fi fin finn1318 Finnic Uralic
fr fra stan1290 Romance Indo-European
he heb hebr1245 Semitic Afro-Asiatic
hi hin hind1269 Indic Indo-European
hr hrv croa1245 Slavic Indo-European
hu hun hung1274 Ugric Uralic
id ind indo1316 Malayo-Sumbawan Austronesian
ja jpn nucl1643 Japanese Japonic
ko kor kore1280 Korean Koreanic
lv lav latv1249 Baltic Indo-European
nb nob norw1259 Germanic Indo-European
nl nld dutc1256 Germanic Indo-European
pl pol poli1260 Slavic Indo-European
ro ron roma1327 Romance Indo-European
ru rus russ1263 Slavic Indo-European
sk slk slov1269 Slavic Indo-European
sl slv slov1268 Slavic Indo-European
tr tur nucl1301 Turkic Turkic
uk ukr ukra1253 Slavic Indo-European
ur urd urdu1245 Indic Indo-European
vi vie viet1252 Vietic Austroasiatic
zh cmn mand1415 Chinese Sino-Tibetan"""


class Lect(NamedTuple):
    iso639p3: str
    glottocode: str
    genus: str
    family: str


_LECTS = {tag: Lect(*rest) for tag, *rest in map(str.split, _TABLE.splitlines())}


def lect_of(tag: str) -> Lect | None:
    """A regional variety (``de-CH``) has its language's row; a private one (``en-x-old``) none."""
    return None if "-x-" in tag else _LECTS.get(tag.partition("-")[0])


def genus_of(tag: str) -> str | None:
    return lect.genus if (lect := lect_of(tag)) else None
