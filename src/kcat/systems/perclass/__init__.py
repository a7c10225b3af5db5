"""The thesis's last proposal (section 5.2): one ICA for each class, used as the classifier."""
