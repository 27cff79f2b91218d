"""The one way in for pixels: decode, de-identify, group and make a draft."""
