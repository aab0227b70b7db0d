"""One page for exploring a result. `app` serves it with ratings, and `report` saves it as one offline file.

Python only hands tables over. The scripts under static/ sort, filter and draw them, alike in both forms.
"""
