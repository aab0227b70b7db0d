"""The tables that compare periods and groups: history/, trends/ and contrasts/."""
