"""Teaching the matcher: from its catalogue, from unlabelled texts and from annotations."""
