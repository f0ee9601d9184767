"""HTTP, proxies, index pages, and downloading a file from several places."""
