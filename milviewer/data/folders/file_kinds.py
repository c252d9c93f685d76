"""What a file's name says about it: an image, something else to mention, or clutter."""

import re


def _suffixes(text: str) -> frozenset[str]:
    return frozenset(f".{suffix}" for suffix in text.split())


IMAGE_SUFFIXES = _suffixes("jpg jpeg jpe jfif png tif tiff btf bmp webp gif avif heic heif hif")

_ARCHIVES = "7z bz2 gz rar tar tgz xz zip"
_UNSUPPORTED = {
    "camera RAW files are not read: export it as JPEG or TIFF": (
        "3fr arw cr2 cr3 crw dng erf iiq nef nrw orf pef raf raw rw2 sr2 srw x3f"
    ),
    "documents and drawings are not read: export each picture as PNG": (
        "ai cdr emf eps pdf ps psb psd svg svgz wmf xcf"
    ),
    "this microscope format is not read: export it as TIFF, with Fiji for one": (
        "czi dm3 dm4 dv ics ims lif lsm mrc mrxs nd2 ndpi oib oif oir scn stk svs vsi zvi"
    ),
    "medical volumes and DICOM are not read: export the slices as PNG or TIFF": (
        "dcm dicom ima mha mhd nii nrrd"
    ),
    "videos are not read: export the frames as JPEG or PNG": (
        "3gp avi flv m4v mkv mov mp4 mpeg mpg mts webm wmv"
    ),
    "this image format is not read: convert it to PNG or TIFF": (
        "dds exr fit fits hdr ico j2k jp2 jxl jxr pbm pcx pgm pnm ppm qoi tga"
    ),
    "archives are not opened: unpack it first": _ARCHIVES,
}
_REASONS = {suffix: reason for reason, text in _UNSUPPORTED.items() for suffix in _suffixes(text)}
_COMPANION_SUFFIXES = _suffixes(
    "aae arff bak bat bib cfg csv db doc docx htm html ini ipynb json jsonl lnk log m mat md md5 "
    "milmodel milproject ods odt pp3 py r rst rtf sh sha256 tab thm tmp toml tsv txt url xls xlsx "
    "xml xmp yaml yml"
)
_CLUTTER = re.compile(
    r"[.].*|~[$].*|.*:Zone[.]Identifier|__MACOSX|__pycache__|@eaDir|[$#@]recycle([.]bin)?|Icon\r"
    r"|lost[+]found|System Volume Information|LICEN[CS]E|README|COPYING|NOTICE|AUTHORS|Makefile",
    re.IGNORECASE,
)


def suffix_of(name: str) -> str:
    stem, dot, suffix = name.rpartition(".")
    return f"{dot}{suffix.lower()}" if stem else ""


def is_clutter(name: str) -> bool:
    """Whether a file or folder is hidden, or was left by a system rather than by the user."""
    return _CLUTTER.fullmatch(name) is not None


def is_archive(name: str) -> bool:
    return suffix_of(name) in _suffixes(_ARCHIVES)


def is_file_name(text: str) -> bool:
    """Whether a cell ends as a picture's file does, in any format, or as its web address."""
    suffix = suffix_of(text.partition("?")[0])
    return suffix in IMAGE_SUFFIXES or suffix in _REASONS


def reason_to_skip(name: str) -> str | None:
    """Why a file that is no supported image is left out; None for notes, tables and sidecars."""
    suffix = suffix_of(name)
    if suffix in _COMPANION_SUFFIXES:
        return None
    return _REASONS.get(suffix, "its name has no image extension: if it is a picture, add one")
