"""The release number, which every archived row records."""

VERSION = "0.1.0"
