"""Reading the reports of failed tests and the findings of linters out of judged lines."""
