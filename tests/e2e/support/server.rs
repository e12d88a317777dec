//! A model server on loopback, which answers as a test tells it to and keeps every call.

use std::{
    io::{self, BufRead, BufReader, Read, Write},
    net::{TcpListener, TcpStream},
    sync::{Arc, Mutex},
    thread,
};

use serde_json::{Value, json};

pub struct Server {
    /// With no path.
    pub url: String,
    calls: Arc<Mutex<Vec<Call>>>,
}

#[derive(Clone, Debug)]
pub struct Call {
    /// Counts the server's calls from 0.
    pub number: usize,
    /// The request line and the headers.
    pub head: String,
    pub body: Value,
}

pub struct Reply {
    pub status: u16,
    /// Whole lines.
    pub headers: String,
    pub body: Vec<u8>,
}

pub enum Delivery {
    Whole(Reply),
    /// The connection closes after this percentage of the reply's bytes.
    Cut(Reply, usize),
}

impl Server {
    /// `answer` runs on a thread for each connection, so it may sleep.
    pub fn start(answer: impl Fn(&Call) -> Reply + Send + Sync + 'static) -> Self {
        Self::unreliable(move |call| Delivery::Whole(answer(call)))
    }

    pub fn unreliable(answer: impl Fn(&Call) -> Delivery + Send + Sync + 'static) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let server = Self {
            url: format!("http://{}", listener.local_addr().unwrap()),
            calls: Arc::default(),
        };
        let (calls, answer) = (server.calls.clone(), Arc::new(answer));
        thread::spawn(move || {
            for stream in listener.incoming().flatten() {
                let (calls, answer) = (calls.clone(), answer.clone());
                // A client that is killed is no fault of the server's.
                thread::spawn(move || serve(stream, &calls, &*answer).ok());
            }
        });
        server
    }

    pub fn calls(&self) -> Vec<Call> {
        self.calls.lock().unwrap().clone()
    }
}

fn serve(
    stream: TcpStream,
    calls: &Mutex<Vec<Call>>,
    answer: &dyn Fn(&Call) -> Delivery,
) -> io::Result<()> {
    stream.set_nodelay(true)?;
    let mut stream = BufReader::new(stream);
    while !stream.fill_buf()?.is_empty() {
        let mut head = String::new();
        while stream.read_line(&mut head)? > "\r\n".len() {}
        let length = head
            .to_lowercase()
            .lines()
            .find_map(|line| line.strip_prefix("content-length: ")?.parse().ok());
        let mut body = vec![0; length.unwrap_or(0)];
        stream.read_exact(&mut body)?;
        let call = {
            let mut calls = calls.lock().unwrap();
            let call = Call {
                number: calls.len(),
                head,
                body: serde_json::from_slice(&body).unwrap_or_default(),
            };
            calls.push(call.clone());
            call
        };
        match answer(&call) {
            Delivery::Whole(reply) => stream.get_mut().write_all(&reply.bytes())?,
            Delivery::Cut(reply, percent) => {
                let bytes = reply.bytes();
                return stream.get_mut().write_all(&bytes[..bytes.len() * percent / 100]);
            }
        }
    }
    Ok(())
}

/// The parts of a Chat Completions request.
impl Call {
    pub fn model(&self) -> &str {
        self.body["model"].as_str().unwrap_or_default()
    }

    pub fn system(&self) -> &str {
        self.message("system")
    }

    pub fn user(&self) -> &str {
        self.message("user")
    }

    fn message(&self, role: &str) -> &str {
        let mut messages = self.body["messages"].as_array().into_iter().flatten();
        messages
            .find(|message| message["role"] == role)
            .and_then(|message| message["content"].as_str())
            .unwrap_or_default()
    }
}

impl Reply {
    pub fn json(status: u16, body: Value) -> Self {
        Self {
            status,
            headers: "content-type: application/json\r\n".into(),
            body: body.to_string().into(),
        }
    }

    /// A Chat Completions answer.
    pub fn text(text: impl ToString) -> Self {
        Self::message(json!({"role": "assistant", "content": text.to_string()}), "stop")
    }

    pub fn message(message: Value, finish_reason: &str) -> Self {
        let choice = json!({"index": 0, "message": message, "finish_reason": finish_reason});
        Self::json(
            200,
            json!({"choices": [choice], "usage": {"prompt_tokens": 100, "completion_tokens": 20}}),
        )
    }

    pub fn error(status: u16, message: &str) -> Self {
        Self::json(status, json!({"error": {"message": message}}))
    }

    pub fn header(mut self, name: &str, value: &str) -> Self {
        self.headers += &format!("{name}: {value}\r\n");
        self
    }

    fn bytes(self) -> Vec<u8> {
        let Self { status, headers, body } = self;
        let head =
            format!("HTTP/1.1 {status} X\r\ncontent-length: {}\r\n{headers}\r\n", body.len());
        [head.as_bytes(), &body].concat()
    }
}
