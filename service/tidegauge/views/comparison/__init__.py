"""Two versions of an app side by side: is this release worse?"""
