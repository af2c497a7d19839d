const domNode = document.getElementById("api");
const dark = matchMedia("(prefers-color-scheme: dark)");

dark.onchange = () => document.documentElement.classList.toggle("dark-mode", dark.matches);
dark.onchange();

SwaggerUIBundle({
  domNode,
  url: domNode.dataset.schema,
  deepLinking: true,
  filter: true,
  // The default would send the schema's address to a public service.
  validatorUrl: null,
  requestInterceptor: (request) => {
    request.headers["X-CSRFToken"] = domNode.dataset.csrf;
    return request;
  },
});
