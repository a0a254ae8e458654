"""The family and branch of each language in the catalogued datasets."""

_MEMBERS = {
    "Bantu (Niger-Congo)": "kin lug nya sna swa tsn tso xho zul",
    "Grassfields (Niger-Congo)": "bbj",
    "Gbe (Niger-Congo)": "ewe fon",
    "Kwa (Niger-Congo)": "twi",
    "Volta-Niger (Niger-Congo)": "ibo yor",
    "Gur (Niger-Congo)": "mos",
    "Mande (Niger-Congo)": "bam",
    "Atlantic (Niger-Congo)": "wol",
    "Chadic (Afro-Asiatic)": "hau",
    "Cushitic (Afro-Asiatic)": "orm",
    "Semitic (Afro-Asiatic)": "amh arq ary tir",
    "Nilotic (Nilo-Saharan)": "luo",
    "English creole": "pcm",
    "Romance (Indo-European)": "por",
}
FAMILIES = {language: family for family, members in _MEMBERS.items() for language in members.split()}
