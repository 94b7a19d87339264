"""What the GitHub Action needs of GitHub: the event that started a run, and a pull request's comments."""
