"""Identifiers and classification of the 32 languages, for joins with WALS and Grambank."""

from typing import NamedTuple

# ISO codes, Glottocodes and families follow Glottolog 5.1; WALS codes and genera, WALS 2020.4.
_TABLE = """\
ar arb stan1318 ams Semitic Afro-Asiatic
bg bul bulg1262 bul Slavic Indo-European
ca cat stan1289 ctl Romance Indo-European
cs ces czec1258 cze Slavic Indo-European
da dan dani1285 dsh Germanic Indo-European
de deu stan1295 ger Germanic Indo-European
el ell mode1248 grk Greek Indo-European
en eng stan1293 eng Germanic Indo-European
es spa stan1288 spa Romance Indo-European
et ekk esto1258 est Finnic Uralic
fi fin finn1318 fin Finnic Uralic
fr fra stan1290 fre Romance Indo-European
he heb hebr1245 heb Semitic Afro-Asiatic
hi hin hind1269 hin Indic Indo-European
hr hrv croa1245 scr Slavic Indo-European
hu hun hung1274 hun Ugric Uralic
id ind indo1316 ind Malayo-Sumbawan Austronesian
ja jpn nucl1643 jpn Japanese Japonic
ko kor kore1280 kor Korean Koreanic
lv lav latv1249 lat Baltic Indo-European
nb nob norw1259 nor Germanic Indo-European
nl nld dutc1256 dut Germanic Indo-European
pl pol poli1260 pol Slavic Indo-European
ro ron roma1327 rom Romance Indo-European
ru rus russ1263 rus Slavic Indo-European
sk slk slov1269 svk Slavic Indo-European
sl slv slov1268 slo Slavic Indo-European
tr tur nucl1301 tur Turkic Turkic
uk ukr ukra1253 ukr Slavic Indo-European
ur urd urdu1245 urd Indic Indo-European
vi vie viet1252 vie Vietic Austroasiatic
zh cmn mand1415 mnd Chinese Sino-Tibetan"""
_LANGUAGE_OF_DIALECT = {"croa1245": "sout1528", "norw1259": "norw1258"}


class Lect(NamedTuple):
    iso639p3: str
    glottocode: str
    wals: str
    genus: str
    family: str

    @property
    def language_level(self) -> str:
        """The Glottocode of what Glottolog counts as the language."""
        return _LANGUAGE_OF_DIALECT.get(self.glottocode, self.glottocode)


_LECTS = {tag: Lect(*rest) for tag, *rest in map(str.split, _TABLE.splitlines())}


def lect_of(tag: str) -> Lect | None:
    """A regional variety (``de-CH``) has its language's row; a private one (``en-x-old``) none."""
    return None if "-x-" in tag else _LECTS.get(tag.partition("-")[0])


def genus_of(tag: str) -> str | None:
    return lect.genus if (lect := lect_of(tag)) else None
