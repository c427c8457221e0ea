//! Serves the gate to a coding assistant, by the Model Context Protocol over stdio.
//!
//! `tools` declares the tools, `call` runs one with progress and cancellation, and `state` answers
//! it, in the forms of `answers`. Stdout carries only the protocol, so nothing here prints.

mod answers;
mod call;
mod help;
mod lean;
mod line;
mod state;
mod tools;

use rmcp::model::{
    CallToolRequestParams, CallToolResponse, CallToolResult, ContentBlock, Implementation,
    ListToolsResult, PaginatedRequestParams, ServerCapabilities, ServerConfig,
};
use rmcp::service::RequestContext;
use rmcp::{ErrorData, RoleServer, ServerHandler, ServiceExt};
use state::State;
use std::sync::Arc;
use tokio::sync::Mutex;
use tools::Call;
use twinfuzz_base::error::{Context, Result};

const INSTRUCTIONS: &str = "\
twinfuzz compares a function (upstream) with its port, and needs no harness code. Call `check`, \
act on the reply, and call it again until the verdict is `pass`. `differ`: fix the port for the \
inputs shown. `weak`: the run could have missed a difference, and each survivor and gap says what \
to do. Waive one only with a true reason. `pass` means that a proof is worth attempting, not that \
anything is proved: `prove` tries that. Paths start at the server's folder.";

pub fn serve() -> Result<()> {
    let runtime = tokio::runtime::Builder::new_current_thread()
        .enable_time()
        .thread_stack_size(crate::STACK_BYTES)
        .build();
    let runtime = runtime.context(|| "cannot start the server")?;
    let served = runtime.block_on(async {
        let service = Server::default().serve(rmcp::transport::stdio()).await;
        let service = service
            .context(|| "no MCP client began a session on stdin (docs/mcp.md has the set-up)")?;
        service
            .waiting()
            .await
            .map(drop)
            .context(|| "the server stopped")
    });
    // Nobody is left to read the reply to a call that is still running.
    runtime.shutdown_background();
    served
}

#[derive(Default)]
struct Server {
    /// Calls take turns, as each uses every core.
    state: Arc<Mutex<State>>,
}

impl ServerHandler for Server {
    fn get_info(&self) -> ServerConfig {
        ServerConfig::new(ServerCapabilities::builder().enable_tools().build())
            .with_server_info(Implementation::new("twinfuzz", env!("CARGO_PKG_VERSION")))
            .with_instructions(INSTRUCTIONS)
    }

    async fn list_tools(
        &self,
        _: Option<PaginatedRequestParams>,
        _: RequestContext<RoleServer>,
    ) -> Result<ListToolsResult, ErrorData> {
        Ok(ListToolsResult::with_all_items(tools::list()))
    }

    async fn call_tool(
        &self,
        request: CallToolRequestParams,
        context: RequestContext<RoleServer>,
    ) -> Result<CallToolResponse, ErrorData> {
        if !tools::list().iter().any(|tool| tool.name == request.name) {
            return Err(ErrorData::invalid_params(
                format!("there is no tool `{}`", request.name),
                None,
            ));
        }
        let reply = match Call::parse(&request.name, request.arguments.unwrap_or_default()) {
            // It need not wait for the state, which a long call may hold.
            Ok(Call::Help(help)) => help::answer(help.topic.as_deref()),
            Ok(tool) => call::run(self.state.clone(), tool, context).await,
            Err(error) => Err(error),
        };
        let result = reply.unwrap_or_else(|error| {
            let message = crate::report::visible(&error.to_string());
            CallToolResult::error(vec![ContentBlock::text(message)])
        });
        Ok(result.into())
    }
}
