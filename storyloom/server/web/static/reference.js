const place = document.getElementById("reference");
// With no validator, the page calls no other host.
SwaggerUIBundle({ domNode: place, url: place.dataset.document, validatorUrl: null, deepLinking: true });
