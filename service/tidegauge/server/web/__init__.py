"""The pages: templates over the same readings as the API, with no build step and no CDN."""
