"""What is to be tested: the options, the files, and how their functions are bound."""
