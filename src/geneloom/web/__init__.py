"""The web app: pages and a JSON API over `Results`, which never change the study."""
