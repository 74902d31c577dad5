"""What do learned subspaces save over random features? The experiment that joins the two papers."""
