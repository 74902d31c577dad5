"""Tables, figures and the HTML report, in one style."""
