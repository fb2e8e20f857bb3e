"""Who may do what: keys, and the browsers that signed in with one."""
