use tokio::{
    io::copy_bidirectional,
    net::{TcpListener, TcpStream},
    sync::watch,
};

/// Stands between the server and one of its stores, so that a test can cut the line.
pub struct Proxy {
    pub address: String,
    open: watch::Sender<bool>,
}

impl Proxy {
    pub async fn to(target: &str) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
        let address = listener.local_addr().unwrap().to_string();
        let (open, state) = watch::channel(true);
        let target = target.to_owned();
        tokio::spawn(async move {
            while let Ok((client, _)) = listener.accept().await {
                tokio::spawn(relay(client, target.clone(), state.clone()));
            }
        });
        Self { address, open }
    }

    pub fn cut(&self) {
        self.open.send_replace(false);
    }

    pub fn mend(&self) {
        self.open.send_replace(true);
    }
}

async fn relay(mut client: TcpStream, target: String, mut open: watch::Receiver<bool>) {
    let mut store = TcpStream::connect(target).await.unwrap();
    _ = (client.set_nodelay(true), store.set_nodelay(true));
    tokio::select! {
        biased;
        _ = open.wait_for(|open| !open) => {}
        _ = copy_bidirectional(&mut client, &mut store) => {}
    }
}
