#include "export/server.h"

#include "base/scan.h"
#include <arpa/inet.h>
#include <civetweb.h>
#include <stdio.h>
#include <string.h>

#define LOOPBACK "127.0.0.1"
/* A client that stops reading or writing holds one thread until the timeout. */
#define THREADS "32"
#define TIMEOUT_MILLISECONDS "5000"
#define MAX_REQUEST_BYTES "16384"

static bool is_numeric_host(const struct text *host)
{
	const char *string = text_string(host);
	struct in6_addr parsed;

	if (*string != '[' || !has_suffix(string, "]"))
		return inet_pton(AF_INET, string, &parsed) == 1;

	AUTO_FREE char *inner = strndup(string + 1, host->length - 2);

	return inner && inet_pton(AF_INET6, inner, &parsed) == 1;
}

/* CivetWeb's own syntax is not passed on: to it, a bare port means every interface. */
struct pmukit_error *server_set_address(struct server *server, const char *address)
{
	const char *colon = strrchr(address, ':');

	if (!colon || skip_prefix(address, "localhost") == colon)
		text_add(&server->host, LOOPBACK);
	else
		text_add_bytes(&server->host, address, (size_t)(colon - address));
	TRY(text_check(&server->host));
	if (*address == '[' && !mg_check_feature(MG_FEATURES_IPV6))
		return error_new(PMUKIT_UNSUPPORTED, "this system's CivetWeb was built without "
		                                     "IPv6; give --listen an IPv4 address");
	if (is_numeric_host(&server->host) &&
	    parse_int(colon ? colon + 1 : address, &server->port) && server->port >= 0 &&
	    server->port <= UINT16_MAX)
		return NULL;
	return error_new(PMUKIT_INVALID,
	                 "--listen takes a port, or a numeric address and a port such as "
	                 "0.0.0.0:9747, not '%s'",
	                 address);
}

static struct server *server_of(const struct mg_connection *connection)
{
	return mg_get_user_data(mg_get_context(connection));
}

static int respond(struct mg_connection *connection, int status, const char *type, const char *body)
{
	const char *method = mg_get_request_info(connection)->request_method;
	size_t length = strlen(body);

	mg_printf(connection,
	          "HTTP/1.1 %d %s\r\nContent-Type: %s\r\nContent-Length: %zu\r\n"
	          "Allow: GET, HEAD\r\nVary: Accept\r\nConnection: close\r\n\r\n",
	          status, mg_get_response_code_text(connection, status), type, length);
	if (!method || strcmp(method, "HEAD") != 0)
		mg_write(connection, body, length);
	return status;
}

/* It answers every request, so that CivetWeb never looks for a file. */
static int answer(struct mg_connection *connection)
{
	const struct mg_request_info *request = mg_get_request_info(connection);
	enum exposition_format format = openmetrics_negotiate(mg_get_header(connection, "Accept"));
	struct server *server = server_of(connection);
	AUTO_TEXT struct text body = { 0 };

	if (!request->local_uri || strcmp(request->local_uri, "/metrics") != 0)
		return respond(connection, 404, "text/plain", "The counts are at /metrics.\n");
	if (strcmp(request->request_method, "GET") != 0 &&
	    strcmp(request->request_method, "HEAD") != 0)
		return respond(connection, 405, "text/plain", "Use GET.\n");
	pthread_mutex_lock(&server->lock);
	scrape_render(&server->scrape, format, &body);
	pthread_mutex_unlock(&server->lock);
	if (body.failed)
		return respond(connection, 500, "text/plain", "Out of memory.\n");
	return respond(connection, 200, openmetrics_content_type(format), text_string(&body));
}

/* CivetWeb's own error pages repeat the client's bytes, and race in gmtime(). */
static int refuse(struct mg_connection *connection, int status, const char *message)
{
	(void)message;
	respond(connection, status, "text/plain", "The request is malformed or too large.\n");
	return 0;
}

/* Only the log says why a start failed. */
static int keep_complaint(const struct mg_connection *connection, const char *message)
{
	struct server *server = server_of(connection);

	pthread_mutex_lock(&server->lock);
	if (!*server->first_complaint)
		snprintf(server->first_complaint, sizeof(server->first_complaint), "%s", message);
	pthread_mutex_unlock(&server->lock);
	return 1;
}

struct pmukit_error *server_start(struct server *server)
{
	const struct mg_callbacks callbacks = { .begin_request = answer,
		                                .http_error = refuse,
		                                .log_message = keep_complaint };
	AUTO_TEXT struct text address = { 0 };
	struct mg_server_port bound;

	text_printf(&address, "%s:%d", server->host.data, server->port);
	TRY(text_check(&address));

	// clang-format off
	const char *options[] = {
		"listening_ports", address.data,
		"num_threads", THREADS,
		"request_timeout_ms", TIMEOUT_MILLISECONDS,
		"max_request_size", MAX_REQUEST_BYTES,
		/* Or it would know "GET http://HOST/metrics" only for the host mydomain.com. */
		"enable_auth_domain_check", "no",
		"tcp_nodelay", "1",
		NULL,
	};
	// clang-format on

	mg_init_library(0);
	server->context = mg_start(&callbacks, server, options);
	if (!server->context)
		mg_exit_library();
	if (!server->context || mg_get_server_ports(server->context, 1, &bound) != 1)
		return error_new(PMUKIT_INVALID, "cannot serve on %s: %s%s", address.data,
		                 server->first_complaint,
		                 strstr(server->first_complaint, "bind")
		                         ? "; choose another address with --listen"
		                         : "");
	server->port = bound.port;
	return NULL;
}

void server_publish(struct server *server, struct scrape *scrape)
{
	pthread_mutex_lock(&server->lock);

	struct scrape replaced = server->scrape;

	server->scrape = *scrape;
	pthread_mutex_unlock(&server->lock);
	*scrape = replaced;
}

void server_free(struct server *server)
{
	if (server->context) {
		mg_stop(server->context);
		mg_exit_library();
	}
	scrape_free(&server->scrape);
	text_free(&server->host);
}
